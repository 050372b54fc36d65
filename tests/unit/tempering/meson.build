names = [
  'estimators',
  'failures',
  'moves',
  'sampler',
]
helpers = files('potts.c')
