#include "dense_kernel.h"

#include <string.h>

#include "base/memory.h"
#include "base/simd.h"

static constexpr size_t LANES = SIMD_LANES / 2;
static constexpr size_t TILE_ROWS = 4;
static constexpr size_t TILE_VECTORS = SIMD_LANES == 16 ? 4 : 2; /* the sums stay in registers */

typedef double double_vector_t __attribute__((vector_size(SIMD_LANES * sizeof(float))));

/* Rows and vectors past the matrix's edge are clamped to it, and recompute the same values. */
SIMD_INLINE void multiply_tile(size_t rows, size_t columns, size_t inner, strided_matrix_t a,
                               const double *b, double *out, size_t first_row, size_t first_column)
{
    size_t row[TILE_ROWS], column[TILE_VECTORS];
    for (size_t i = 0; i < TILE_ROWS; i++)
        row[i] = min_size(first_row + i, rows - 1);
    for (size_t j = 0; j < TILE_VECTORS; j++)
        column[j] = min_size(first_column + j * LANES, columns - LANES);
    double_vector_t sum[TILE_ROWS][TILE_VECTORS] = {};
    for (size_t k = 0; k < inner; k++) {
#pragma GCC unroll 4
        for (size_t j = 0; j < TILE_VECTORS; j++) {
            double_vector_t right;
            memcpy(&right, b + k * columns + column[j], sizeof right);
#pragma GCC unroll 4
            for (size_t i = 0; i < TILE_ROWS; i++)
                sum[i][j] += right * a.value[row[i] * a.row_stride + k * a.column_stride];
        }
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < TILE_ROWS; i++) {
#pragma GCC unroll 4
        for (size_t j = 0; j < TILE_VECTORS; j++) {
            double_vector_t result = sum[i][j];
            memcpy(out + row[i] * columns + column[j], &result, sizeof result);
        }
    }
}

static void multiply_matrices(size_t rows, size_t columns, size_t inner, strided_matrix_t a,
                              const double *b, double *out)
{
    for (size_t column = 0; column < columns; column += TILE_VECTORS * LANES)
        for (size_t row = 0; row < rows; row += TILE_ROWS)
            multiply_tile(rows, columns, inner, a, b, out, row, column);
}

const dense_kernels_t ISA_NAME(dense_kernels) = {multiply_matrices};
