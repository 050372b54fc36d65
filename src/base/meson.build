sources += files(
  'checked_file.c',
  'dense.c',
  'files.c',
  'findings.c',
  'isa.c',
  'memory.c',
  'monitor.c',
  'parallel.c',
  'pipeline.c',
  'rng.c',
  'status.c',
  'text.c',
  'unicode.c',
)
kernel_sources += files(
  'dense_kernel.c',
)
