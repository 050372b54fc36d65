names = [
  'database',
  'store',
]
