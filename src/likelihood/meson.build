sources += files(
  'blocks.c',
  'call_statistics.c',
  'composite.c',
  'dispersion.c',
  'information.c',
  'linkage.c',
  'linkage_bias.c',
  'linkage_stats.c',
  'linkage_windows.c',
  'pairs.c',
  'pairs_check.c',
  'rare_variants.c',
  'sfs_counts.c',
  'spectrum.c',
)
kernel_sources += files(
  'linkage_kernel.c',
)
