make_maps = executable('make_maps', 'make_maps.c', 'field.c', include_directories: includes,
                       dependencies: libm)
sources += custom_target('flow_maps', output: 'flow_maps.c', command: make_maps, capture: true)
sources += files(
  'chains.c',
  'decode.c',
  'exact.c',
  'flow.c',
  'rate_estimate.c',
  'rows.c',
)
kernel_sources += files(
  'exact_kernel.c',
  'exact_layered_kernel.c',
  'flow_kernel.c',
)
