sources += files(
  'backup.c',
  'catalogue.c',
  'database.c',
  'datasets.c',
  'files.c',
  'jobs.c',
  'results.c',
  'schema.c',
  'search.c',
  'store.c',
  'users.c',
)
