root = meson.project_source_root()
sources += custom_target(
  'assets', input: [web_files, files(root / 'docs/example/example.vcf.gz')], output: 'assets.c',
  depfile: 'assets.d',
  command: [find_program('embed.py'), '@OUTPUT@', '@DEPFILE@', root / 'web', root / 'schemas',
            '@INPUT@'])

sources += files('access.c', 'child.c', 'clock.c', 'config.c', 'executor.c', 'host.c', 'http.c',
                 'listener.c', 'log.c', 'metrics.c', 'queue.c', 'request.c', 'routes.c',
                 'scheduler.c', 'service.c', 'slurm.c', 'task.c', 'uploads.c',
                 'api/datasets.c', 'api/events.c', 'api/items.c', 'api/jobs.c', 'api/results.c',
                 'api/session.c', 'api/site.c', 'api/submit.c', 'api/users.c')
