names = [
  'screen',
]
