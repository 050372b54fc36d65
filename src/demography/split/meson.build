sources += files(
  'clean_split.c',
  'cross.c',
  'divergence.c',
  'pair_split.c',
  'separation.c',
  'split.c',
  'split_moments.c',
  'tree.c',
)
