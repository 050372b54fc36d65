/* The scan kernels for a chain with a callable and an uncallable layer. */
#define SCAN_LAYER_COUNT 2
#define SCAN_KERNELS_NAME scan_layered_kernels
#include "scan_kernel.c" // NOLINT(bugprone-suspicious-include): one source for both sizes
