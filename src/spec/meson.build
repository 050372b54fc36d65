sources += files(
  'document.c',
  'option_lists.c',
  'option_lookup.c',
  'option_scalars.c',
  'options.c',
  'rules.c',
  'spec.c',
  'spec_schema.c',
)
