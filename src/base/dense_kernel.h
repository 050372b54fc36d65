/* The product of small matrices. OpenBLAS 0.3.21 falls back to SSE3 on processors newer than
 * itself, and its packing costs as much as the arithmetic at these sizes. */
#pragma once

#include <stddef.h>

#include "base/isa.h"

static constexpr size_t DENSE_KERNEL_MIN_COLUMNS = ISA_MAX_LANES / 2;

/* Element (i, k) is value[i row_stride + k column_stride]. */
typedef struct {
    const double *value;
    size_t row_stride, column_stride;
} strided_matrix_t;

typedef struct {
    /* out [rows][columns] = a b, for b [inner][columns] with at least DENSE_KERNEL_MIN_COLUMNS. */
    void (*multiply)(size_t rows, size_t columns, size_t inner, strided_matrix_t a, const double *b,
                     double *out);
} dense_kernels_t;

ISA_DECLARE(dense_kernels_t, dense_kernels);
