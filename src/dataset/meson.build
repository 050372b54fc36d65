sources += files(
  'allele_stats.c',
  'bits.c',
  'builder.c',
  'columns.c',
  'dataset.c',
  'genetic_map.c',
  'names.c',
  'order.c',
  'packed.c',
  'spans.c',
)
