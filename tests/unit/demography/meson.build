names = [
  'goodness_of_fit',
  'calibrate',
  'optimizer',
  'sample_ages',
]
