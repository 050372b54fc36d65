#include "base/dense.h"

#include <cblas.h>
#include <lapacke.h>
#include <string.h>

#include "dense_kernel.h"

/* A right operand of more elements than this leaves the L2 cache, and BLAS's blocking pays. */
static constexpr size_t MAX_KERNEL_ELEMENTS = 1 << 16;
static constexpr size_t MAX_TRANSPOSED_ELEMENTS = 1 << 13; /* copied to the stack */

/* False, having done nothing, if the shapes do not suit the kernel. */
static bool multiply_small_matrices(dense_order_t order, size_t rows, size_t columns, size_t inner,
                                    const double *a, const double *b, double *out)
{
    size_t max_elements = order == DENSE_A_BT ? MAX_TRANSPOSED_ELEMENTS : MAX_KERNEL_ELEMENTS;
    if (columns < DENSE_KERNEL_MIN_COLUMNS || columns * inner > max_elements)
        return false;
    double transposed[MAX_TRANSPOSED_ELEMENTS];
    for (size_t j = 0; j < columns && order == DENSE_A_BT; j++)
        for (size_t k = 0; k < inner; k++)
            transposed[k * columns + j] = b[j * inner + k];
    strided_matrix_t left =
        order == DENSE_AT_B ? (strided_matrix_t){a, 1, rows} : (strided_matrix_t){a, inner, 1};
    const dense_kernels_t *kernels = ISA_SELECT(dense_kernels, isa_get_best());
    kernels->multiply(rows, columns, inner, left, order == DENSE_A_BT ? transposed : b, out);
    return true;
}

void dense_product(dense_order_t order, size_t rows, size_t columns, size_t inner, const double *a,
                   const double *b, double *out)
{
    if (rows == 0 || columns == 0 || inner == 0) { /* BLAS refuses a leading dimension of 0 */
        memset(out, 0, rows * columns * sizeof *out);
        return;
    }
    if (multiply_small_matrices(order, rows, columns, inner, a, b, out))
        return;
    bool flip_a = order == DENSE_AT_B, flip_b = order == DENSE_A_BT;
    cblas_dgemm(CblasRowMajor, flip_a ? CblasTrans : CblasNoTrans,
                flip_b ? CblasTrans : CblasNoTrans, (int)rows, (int)columns, (int)inner, 1, a,
                (int)(flip_a ? rows : inner), b, (int)(flip_b ? inner : columns), 0, out,
                (int)columns);
}

void dense_apply(size_t rows, size_t columns, const double *a, const double *x, double *out)
{
    for (size_t i = 0; i < rows; i++)
        out[i] = dense_dot(columns, a + i * columns, x);
}

void dense_apply_transposed(size_t rows, size_t columns, const double *a, const double *x,
                            double *out)
{
    memset(out, 0, columns * sizeof *out);
    for (size_t i = 0; i < rows; i++)
        dense_add(columns, x[i], a + i * columns, out);
}

double dense_dot(size_t count, const double *x, const double *y)
{
    return cblas_ddot((int)count, x, 1, y, 1);
}

void dense_add(size_t count, double factor, const double *x, double *y)
{
    cblas_daxpy((int)count, factor, x, 1, y, 1);
}

void dense_scale(size_t count, double factor, double *x)
{
    cblas_dscal((int)count, factor, x, 1);
}

/* LAPACK's columns are our rows, and it sorts upward: so decompose the negated matrix. */
bool dense_eigen(size_t size, double *matrix, double *eigenvalue)
{
    if (size == 0)
        return true;
    dense_scale(size * size, -1, matrix);
    int failure =
        LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', (int)size, matrix, (int)size, eigenvalue);
    dense_scale(size, -1, eigenvalue);
    return failure == 0;
}

bool dense_cholesky(size_t size, double *matrix)
{
    if (size > 0 && LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', (int)size, matrix, (int)size) != 0)
        return false;
    for (size_t i = 0; i < size; i++)
        memset(matrix + i * size + i + 1, 0, (size - i - 1) * sizeof *matrix);
    return true;
}

static void solve_triangle(enum CBLAS_TRANSPOSE transpose, size_t size, size_t columns,
                           const double *factor, double *b)
{
    if (size > 0 && columns > 0)
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, transpose, CblasNonUnit, (int)size,
                    (int)columns, 1, factor, (int)size, b, (int)columns);
}

void dense_whiten(size_t size, size_t columns, const double *factor, double *b)
{
    solve_triangle(CblasNoTrans, size, columns, factor, b);
}

void dense_solve(size_t size, size_t columns, const double *factor, double *b)
{
    solve_triangle(CblasNoTrans, size, columns, factor, b);
    solve_triangle(CblasTrans, size, columns, factor, b);
}
