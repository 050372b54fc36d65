sources += files(
  'changepoints.c',
  'changes.c',
  'convexity.c',
  'gaussian.c',
  'history_prior.c',
  'mixture.c',
  'piecewise.c',
  'posterior.c',
  'smooth.c',
  'spline.c',
  'whitened_history.c',
)
kernel_sources += files(
  'changepoints_kernel.c',
)
