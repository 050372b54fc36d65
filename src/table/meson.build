sources += files(
  'bins.c',
  'format.c',
  'query.c',
  'stored.c',
  'stream.c',
  'track.c',
  'tsv.c',
  'validate.c',
  'view.c',
  'windows.c',
  'writer.c',
)
