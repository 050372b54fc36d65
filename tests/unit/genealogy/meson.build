names = [
  'branch',
  'exact',
  'network',
  'panel',
  'training',
]
helpers = files('sample.c')
