names = [
  'adam',
  'layers',
]
