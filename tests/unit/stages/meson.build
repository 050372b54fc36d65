names = [
  'history_compare',
]
