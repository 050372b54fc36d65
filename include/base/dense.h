/* Dense algebra in double, on row-major matrices with no padding: short names for BLAS and
 * LAPACK. */
#pragma once

#include <stddef.h>

#include "base/status.h"

/* Which operands of a product are transposed. */
typedef enum { DENSE_AB, DENSE_AT_B, DENSE_A_BT } dense_order_t;

/* out [rows][columns] = the product, over a shared dimension of `inner`. */
void dense_product(dense_order_t order, size_t rows, size_t columns, size_t inner, const double *a,
                   const double *b, double *out);

/* out [rows] = a [rows][columns] x, and out [columns] = aᵀ x. */
void dense_apply(size_t rows, size_t columns, const double *a, const double *x, double *out);
void dense_apply_transposed(size_t rows, size_t columns, const double *a, const double *x,
                            double *out);

double dense_dot(size_t count, const double *x, const double *y);

static inline double dense_sum(size_t count, const double *x)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += x[i];
    return sum;
}

/* y += factor x */
void dense_add(size_t count, double factor, const double *x, double *y);
void dense_scale(size_t count, double factor, double *x);

/* Replaces a symmetric matrix by its eigenvectors, one in each row, largest eigenvalue first.
 * False if the matrix is not finite. */
[[nodiscard]] bool dense_eigen(size_t size, double *matrix, double *eigenvalue);

/* Replaces a symmetric matrix by the lower triangular L with L Lᵀ equal to it. False unless it is
 * positive definite. */
[[nodiscard]] bool dense_cholesky(size_t size, double *matrix);

/* Replace b [size][columns] by L⁻¹ b, and by (L Lᵀ)⁻¹ b. */
void dense_whiten(size_t size, size_t columns, const double *factor, double *b);
void dense_solve(size_t size, size_t columns, const double *factor, double *b);
