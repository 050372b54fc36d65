names = [
  'rate_variation',
  'frequencies',
  'history',
  'states',
  'two_locus',
]
