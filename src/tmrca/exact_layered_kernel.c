/* The exact decoder's kernels for a chain with a callable and an uncallable layer. */
#define SCAN_LAYER_COUNT 2
#define EXACT_KERNELS_NAME exact_layered_kernels
#include "exact_kernel.c" // NOLINT(bugprone-suspicious-include): one source for both sizes
