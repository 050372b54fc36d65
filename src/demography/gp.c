#include "demography/gp.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"

static const double AMPLITUDE[GP_AMPLITUDES] = {0.1, 0.25, 0.45, 0.7, 1.0, 1.5};
static const double LENGTH[GP_LENGTHS] = {0.5, 0.9, 1.6, 2.8, 5}; /* in ln t */
static constexpr double LEVEL_VARIANCE = 1;
static constexpr double JITTER = 1e-5; /* keeps the smoothest kernels invertible */

void gp_fill_stationary(size_t epoch_count, const double *at_lag, double *covariance)
{
    for (size_t j = 0; j < epoch_count; j++)
        for (size_t k = 0; k < epoch_count; k++)
            covariance[j * epoch_count + k] = at_lag[j > k ? j - k : k - j];
}

double gp_compute_correlation(gp_kernel_t kernel, double distance)
{
    double s = sqrt(3) * distance;
    return kernel == GP_RBF ? exp(-distance * distance / 2) : (1 + s) * exp(-s);
}

void gp_fill_covariance(const grid_t *grid, gp_kernel_t kernel, double amplitude, double length,
                        double *covariance)
{
    double spacing = log(grid->middle[1] / grid->middle[0]) / length, at_lag[MAX_EPOCHS];
    for (size_t lag = 0; lag < grid->epoch_count; lag++) {
        double correlation = gp_compute_correlation(kernel, (double)lag * spacing);
        at_lag[lag] =
            LEVEL_VARIANCE + amplitude * amplitude * correlation + (lag == 0 ? JITTER : 0);
    }
    gp_fill_stationary(grid->epoch_count, at_lag, covariance);
}

void gp_fill_component_covariance(const grid_t *grid, gp_kernel_t kernel, size_t component,
                                  double *covariance)
{
    gp_fill_covariance(grid, kernel, AMPLITUDE[component / GP_LENGTHS],
                       LENGTH[component % GP_LENGTHS], covariance);
}

/* With B the basis and K the prior, the target is normal with covariance I + B K Bᵀ = L Lᵀ. */
double gp_condition(const gaussian_likelihood_t *summary, const double *prior, double *mean,
                    double *sd)
{
    const size_t epoch_count = summary->grid.epoch_count;
    size_t rank = summary->rank;
    double cross[MAX_EPOCHS * MAX_EPOCHS], factor[MAX_EPOCHS * MAX_EPOCHS], residual[MAX_EPOCHS];
    const double *basis = summary->basis;
    dense_product(DENSE_AB, rank, epoch_count, epoch_count, basis, prior, cross);
    dense_product(DENSE_A_BT, rank, rank, epoch_count, cross, basis, factor);
    for (size_t i = 0; i < rank; i++)
        factor[i * rank + i] += 1;
    if (!dense_cholesky(rank, factor))
        return NAN;
    memcpy(residual, summary->target, sizeof residual);
    dense_whiten(rank, 1, factor, residual);
    dense_whiten(rank, epoch_count, factor, cross);
    dense_apply_transposed(rank, epoch_count, cross, residual, mean);
    for (size_t k = 0; k < epoch_count; k++) {
        double variance = prior[k * epoch_count + k];
        for (size_t i = 0; i < rank; i++)
            variance -= cross[i * epoch_count + k] * cross[i * epoch_count + k];
        sd[k] = sqrt(fmax(variance, 0));
    }
    double ln_evidence = -dense_dot(rank, residual, residual) / 2;
    for (size_t i = 0; i < rank; i++)
        ln_evidence -= log(factor[i * rank + i]);
    return ln_evidence;
}

status_t gp_compute_posterior(gp_posterior_t *self, const gaussian_likelihood_t *summary,
                              gp_kernel_t kernel, error_info_t *error)
{
    double prior[MAX_EPOCHS * MAX_EPOCHS], best = -INFINITY, total = 0;
    for (size_t c = 0; c < GP_COMPONENTS; c++) {
        gp_fill_component_covariance(&summary->grid, kernel, c, prior);
        self->weight[c] = gp_condition(summary, prior, self->mean[c], self->sd[c]);
        if (!isfinite(self->weight[c]))
            return set_error(error, ERR_INTERNAL, "the likelihood of the history is not finite");
        best = fmax(best, self->weight[c]);
    }
    for (size_t c = 0; c < GP_COMPONENTS; c++) {
        self->weight[c] = exp(self->weight[c] - best);
        total += self->weight[c];
    }
    dense_scale(GP_COMPONENTS, 1 / total, self->weight);
    self->ln_evidence = best + log(total / GP_COMPONENTS);
    return STATUS_OK;
}
