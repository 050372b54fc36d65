sources += files(
  'model.c',
  'roh.c',
  'windows.c',
)
kernel_sources += files(
  'kernel.c',
)
