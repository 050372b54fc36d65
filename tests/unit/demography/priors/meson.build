names = [
  'changepoints',
  'posterior',
  'spline',
  'whitened_history',
]
helpers = files('synthetic.c')
