names = [
  'config',
  'queue',
  'routes',
]
