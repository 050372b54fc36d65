sources += files(
  'calibrate.c',
  'fit.c',
  'goodness_of_fit.c',
  'gp.c',
  'linkage_fit.c',
  'observation_fit.c',
  'optimizer.c',
  'uncallable.c',
  'sample_ages.c',
)
