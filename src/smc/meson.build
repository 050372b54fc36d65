sources += files(
  'crossover_points.c',
  'pair_hmm.c',
  'scan.c',
  'sequences.c',
  'thinning.c',
)
kernel_sources += files(
  'scan_kernel.c',
  'scan_layered_kernel.c',
)
