sources += files(
  'homozygosity.c',
  'kinship_pairs.c',
  'outliers.c',
  'recent_size.c',
  'relatives.c',
  'screen.c',
  'site_sample.c',
  'state.c',
  'structure.c',
)
kernel_sources += files(
  'bits_kernel.c',
)
