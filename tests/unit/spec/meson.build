names = [
  'spec',
]
