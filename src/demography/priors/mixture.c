#include "demography/priors/mixture.h"

#include <assert.h>
#include <cblas.h>
#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "base/stats.h"

/* The sd of ln N_e that no amount of data removes: the model is not the population. */
static constexpr double MODEL_ERROR = 0.02;
static constexpr double Z_975 = 1.959964;
static constexpr double TAIL_PROBABILITY = 0.025;
static constexpr double BRACKET_SDS = 7; /* contains both quantiles, by Chebyshev's inequality */
static constexpr double QUANTILE_TOLERANCE = 2e-3; /* in sds */

/* Systematic resampling: draw d belongs to the component that contains the cumulative weight (d +
 * ½)/draws. */
static void add_draws(mixture_t *self)
{
    while (self->draw_count < POSTERIOR_DRAWS &&
           (double)self->draw_count + 0.5 < self->total_weight * POSTERIOR_DRAWS) {
        double z[GAUSSIAN_MAX_ROWS], *x = self->posterior->draw[self->draw_count++];
        gaussian_draw_coefficients(&self->prior, &self->coefficients, &self->rng, z);
        gaussian_compute_curve(&self->prior, z, x);
        double model_error = MODEL_ERROR * rng_normal(&self->rng);
        for (size_t k = 0; k < self->summary->grid.epoch_count; k++)
            x[k] += model_error;
    }
}

/* The posterior's factor is L⁻¹ times the prior's. */
static void add_marginals(mixture_t *self)
{
    const size_t epoch_count = self->summary->grid.epoch_count;
    const gaussian_t *prior = &self->prior;
    double z[GAUSSIAN_MAX_ROWS], mean[MAX_EPOCHS], variance[MAX_EPOCHS] = {};
    gaussian_draw_coefficients(prior, &self->coefficients, nullptr, z);
    gaussian_compute_curve(prior, z, mean);

    memcpy(self->scratch, prior->factor, prior->rows * epoch_count * sizeof *prior->factor);
    dense_whiten(prior->rows, epoch_count, self->coefficients.cholesky, self->scratch);
    for (size_t i = 0; i < prior->rows; i++) {
        for (size_t k = 0; k < epoch_count; k++)
            variance[k] += self->scratch[i * epoch_count + k] * self->scratch[i * epoch_count + k];
    }
    for (size_t k = 0; k < epoch_count; k++) {
        self->mean[k][self->count] = mean[k];
        self->sd[k][self->count] = sqrt(variance[k] + MODEL_ERROR * MODEL_ERROR);
    }
}

status_t mixture_add(mixture_t *self, double weight, error_info_t *error)
{
    const size_t epoch_count = self->summary->grid.epoch_count;
    assert(self->count < MIXTURE_MAX_COMPONENTS);
    TRY(gaussian_condition(&self->prior, self->summary, &self->coefficients, error));
    add_marginals(self);
    self->weight[self->count++] = weight;
    self->total_weight += weight;
    add_draws(self);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)epoch_count, (int)self->prior.rows,
                weight, self->prior.factor, (int)epoch_count, 1, self->posterior->prior,
                (int)epoch_count);
    return STATUS_OK;
}

void mixture_start(mixture_t *self, const gaussian_likelihood_t *summary, uint64_t seed)
{
    self->rng = rng_stream(seed, 1);
    self->summary = summary;
    self->prior.epoch_count = summary->grid.epoch_count;
    self->count = self->draw_count = 0;
    self->total_weight = 0;
    memset(self->posterior->prior, 0, sizeof self->posterior->prior);
}

/* Newton's method from `x`, kept within a bracket since the mixture may have several modes. */
static double find_quantile(const mixture_t *self, size_t epoch, double probability, double x)
{
    double mean = self->posterior->mean[epoch], total_sd = self->posterior->sd[epoch];
    double low = mean - BRACKET_SDS * total_sd, high = mean + BRACKET_SDS * total_sd;
    double move = INFINITY;
    while (fabs(move) > QUANTILE_TOLERANCE * total_sd) {
        double excess = -probability * self->total_weight, density = 0;
        for (size_t c = 0; c < self->count; c++) {
            double sd = self->sd[epoch][c], z = (x - self->mean[epoch][c]) / sd;
            excess += self->weight[c] * stats_normal_cdf(z);
            density += self->weight[c] * exp(-z * z / 2) / sd;
        }
        *(excess < 0 ? &low : &high) = x;
        move = -excess * sqrt(2 * M_PI) / density;
        if (!(fabs(move) < (high - low) / 2))
            move = (low + high) / 2 - x;
        x += move;
    }
    return x;
}

static void summarise_epoch(const mixture_t *self, size_t k)
{
    posterior_t *posterior = self->posterior;
    double mean = dense_dot(self->count, self->weight, self->mean[k]) / self->total_weight;
    double variance = 0;
    for (size_t c = 0; c < self->count; c++) {
        double distance = self->mean[k][c] - mean;
        variance += self->weight[c] * (distance * distance + self->sd[k][c] * self->sd[k][c]);
    }
    posterior->mean[k] = mean;
    posterior->sd[k] = sqrt(variance / self->total_weight);
    posterior->median[k] = find_quantile(self, k, 0.5, mean);
    posterior->lower[k] = find_quantile(self, k, TAIL_PROBABILITY, mean - Z_975 * posterior->sd[k]);
    posterior->upper[k] =
        find_quantile(self, k, 1 - TAIL_PROBABILITY, mean + Z_975 * posterior->sd[k]);
}

void mixture_finish(mixture_t *self)
{
    const size_t epoch_count = self->summary->grid.epoch_count;
    assert(self->draw_count == POSTERIOR_DRAWS);
    posterior_t *posterior = self->posterior;
    for (size_t k = 0; k < epoch_count; k++) {
        summarise_epoch(self, k);
        for (size_t j = 0; j < k; j++)
            posterior->prior[j * epoch_count + k] = posterior->prior[k * epoch_count + j];
    }
    for (size_t d = 1; d < POSTERIOR_DRAWS; d++)
        cblas_dswap((int)epoch_count, posterior->draw[d], 1,
                    posterior->draw[rng_below(&self->rng, d + 1)], 1);
}
