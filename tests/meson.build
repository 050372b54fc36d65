executable('bench_scan', 'bench/scan.c', c_args: ['-march=native', '-ffp-contract=fast'],
           include_directories: 'unit', dependencies: core, build_by_default: false)

cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

support = static_library('test_support', 'unit/support/fixture.c', 'unit/support/matrix_cohort.c',
                         'unit/support/simulated_pairs.c',
                         include_directories: 'unit', dependencies: [core, cmocka],
                         build_by_default: false)

# Each directory's meson.build sets `names` (one test_NAME.c each), and may set `helpers`, the sources
# that its tests share, and `extra`, their test-only dependencies.
foreach directory : directories
  if not import('fs').is_dir('unit' / directory)
    continue
  endif
  label = directory.underscorify()
  helpers = []
  extra = []
  subdir('unit' / directory)
  shared = helpers.length() == 0 ? [] : static_library(label + '_helpers', helpers,
    include_directories: 'unit', dependencies: [core, cmocka, extra], build_by_default: false)
  foreach name : names
    test(name,
         executable('test_@0@_@1@'.format(label, name), 'unit' / directory / 'test_' + name + '.c',
                    include_directories: 'unit', link_with: [shared, support],
                    dependencies: [core, cmocka, extra], build_by_default: false),
         suite: label, timeout: 300)
  endforeach
endforeach
