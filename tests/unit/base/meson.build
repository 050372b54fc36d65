names = [
  'dense',
  'base',
  'simd',
]
