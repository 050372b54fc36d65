sources += files(
  'batch.c',
  'branch.c',
  'decoding.c',
  'elbo.c',
  'encoder.c',
  'exact.c',
  'heads.c',
  'inputs.c',
  'joint.c',
  'network.c',
  'network_decode.c',
  'panel.c',
  'site_weights.c',
  'training.c',
)
kernel_sources += files(
  'exact_kernels.c',
  'proposal.c',
  'thread_kernels.c',
)
