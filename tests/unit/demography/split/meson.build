names = [
  'pair_split',
  'split',
]
