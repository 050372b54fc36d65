names = [
  'chain',
  'consensus',
  'sites',
  'trees',
]
helpers = files('random_arg.c')
