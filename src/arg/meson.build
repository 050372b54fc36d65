sources += files(
  'allele_age.c',
  'arg.c',
  'artifacts.c',
  'chain.c',
  'consensus.c',
  'draws.c',
  'edges.c',
  'clusterer.c',
  'local_tree.c',
  'neighbors.c',
  'parsimony.c',
  'partial_arg.c',
  'sites.c',
  'tasks.c',
  'time_grid.c',
)
kernel_sources += files(
  'chain_kernel.c',
  'clusterer_kernel.c',
)
