#include "demography/priors/gaussian.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/dense.h"

static constexpr double JITTER = 1e-10; /* lets a singular covariance be factored */

status_t gaussian_from_covariance(gaussian_t *self, size_t epoch_count, const double *covariance,
                                  error_info_t *error)
{
    double lower[MAX_EPOCHS * MAX_EPOCHS];
    memcpy(lower, covariance, epoch_count * epoch_count * sizeof *lower);
    for (size_t k = 0; k < epoch_count; k++)
        lower[k * epoch_count + k] += JITTER;
    if (!dense_cholesky(epoch_count, lower))
        return set_error(error, ERR_INTERNAL, "the prior of the history is not a covariance");
    self->epoch_count = self->rows = epoch_count;
    for (size_t k = 0; k < epoch_count; k++) {
        self->mean[k] = 0;
        for (size_t i = 0; i < epoch_count; i++)
            self->factor[i * epoch_count + k] = lower[k * epoch_count + i];
    }
    return STATUS_OK;
}

/* With A = factor basisᵀ and r = target - basis mean, z has precision I + A Aᵀ and information
 * A r. */
status_t gaussian_condition(const gaussian_t *prior, const gaussian_likelihood_t *summary,
                            coefficients_t *posterior, error_info_t *error)
{
    const size_t epoch_count = summary->grid.epoch_count;
    size_t rows = prior->rows, rank = summary->rank;
    const double *basis = summary->basis;
    double *cholesky = posterior->cholesky, *projection = posterior->projection,
           residual[MAX_EPOCHS];
    dense_apply(rank, epoch_count, basis, prior->mean, residual);
    for (size_t i = 0; i < rank; i++)
        residual[i] = summary->target[i] - residual[i];

    dense_product(DENSE_A_BT, rows, rank, epoch_count, prior->factor, basis, projection);
    dense_product(DENSE_A_BT, rows, rows, rank, projection, projection, cholesky);
    for (size_t i = 0; i < rows; i++)
        cholesky[i * rows + i] += 1;
    if (!dense_cholesky(rows, cholesky))
        return set_error(error, ERR_INTERNAL, "the likelihood of the history is not finite");
    dense_apply(rows, rank, projection, residual, posterior->whitened);
    dense_whiten(rows, 1, cholesky, posterior->whitened);

    double explained = dense_dot(rows, posterior->whitened, posterior->whitened);
    posterior->ln_evidence = (explained - dense_dot(rank, residual, residual)) / 2;
    for (size_t i = 0; i < rows; i++)
        posterior->ln_evidence -= log(cholesky[i * rows + i]);
    return STATUS_OK;
}

void gaussian_draw_coefficients(const gaussian_t *prior, const coefficients_t *posterior,
                                rng_t *rng, double *z)
{
    int rows = (int)prior->rows;
    for (int i = 0; i < rows; i++)
        z[i] = posterior->whitened[i] + (rng == nullptr ? 0 : rng_normal(rng));
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, rows, posterior->cholesky,
                rows, z, 1);
}

void gaussian_compute_curve(const gaussian_t *self, const double *z, double *x)
{
    dense_apply_transposed(self->rows, self->epoch_count, self->factor, z, x);
    dense_add(self->epoch_count, 1, self->mean, x);
}
