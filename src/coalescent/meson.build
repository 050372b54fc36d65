sources += files(
  'frequencies.c',
  'history.c',
  'observation.c',
  'observed_states.c',
  'parameter_layout.c',
  'rate_variation.c',
  'states.c',
  'two_locus.c',
)
