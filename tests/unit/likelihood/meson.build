names = [
  'call_statistics',
  'linkage',
  'spectrum',
]
