cli_sources = files(
  'allocation.c',
  'arguments.c',
  'backup.c',
  'blas.c',
  'compare.c',
  'describe.c',
  'export.c',
  'help.c',
  'jobs.c',
  'main.c',
  'output.c',
  'progress.c',
  'resource_limits.c',
  'serve.c',
  'service_command.c',
  'tree_outputs.c',
  'users.c',
  'worker.c',
)

escapement = executable('escapement', cli_sources, dependencies: core, install: true)
