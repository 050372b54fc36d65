names = [
  'table',
]
