names = [
  'thinning',
  'scan',
]
helpers = files('reference.c')
