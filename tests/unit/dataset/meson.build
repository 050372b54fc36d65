names = [
  'call_correction',
  'packed',
  'spans',
]
