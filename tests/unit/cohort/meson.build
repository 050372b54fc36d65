names = [
  'callable_inference',
  'cohort',
  'track',
]
