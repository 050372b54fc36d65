sources += files(
  'curve.c',
  'demes.c',
  'export.c',
  'rescale.c',
  'roh.c',
  'scaled.c',
  'svg.c',
  'tables.c',
  'text.c',
)
