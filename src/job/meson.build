sources += files(
  'cross_coalescence.c',
  'fit.c',
  'genealogy.c',
  'genealogy_describe.c',
  'genealogy_plan.c',
  'job.c',
  'population_list.c',
  'populations.c',
  'roh.c',
  'splits.c',
  'tmrca.c',
  'tmrca_pairs.c',
)
