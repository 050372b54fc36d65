sources += files(
  'adam.c',
  'attention.c',
  'linear.c',
  'mlp.c',
  'norm.c',
)
kernel_sources += files(
  'attention_kernels.c',
  'row_kernels.c',
)
