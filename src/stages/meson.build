sources += files(
  'age_classes.c',
  'history_compare.c',
  'history_describe.c',
  'history_infer.c',
  'history_stage.c',
  'inputs.c',
  'inspect.c',
  'run.c',
  'sampling.c',
  'screening_stage.c',
  'sheet_inputs.c',
  'subrun.c',
)
