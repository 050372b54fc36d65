#include "likelihood/linkage.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "coalescent/two_locus.h"

/* The model's own error, relative to σ_d²: common to all bins, smooth in the log of the distance,
 * and independent between bins. */
static constexpr double COMMON_ERROR = 0.03;
static constexpr double SMOOTH_ERROR = 0.01;
static constexpr double INDEPENDENT_ERROR = 0.003;

/* The relative error of the correction for a variable recombination rate. */
static constexpr double VARIATION_ERROR = 0.3;
static constexpr double NEGLIGIBLE_VARIATION = 0.005;

/* Haldane's map function. */
static double compute_recombination_fraction(double morgans)
{
    return -expm1(-2 * morgans) / 2;
}

/* Converts the diffusion's σ_d² to that of unphased genotypes in discrete generations, for which a
 * constant size N gives ((1 - c)² + c²) / (2Nc(2 - c)) (Weir and Hill 1980). */
static double compute_discrete_factor(double c)
{
    return ((1 - c) * (1 - c) + c * c) * -2 * log1p(-c) / (c * (2 - c));
}

/* What one pair of half-siblings adds to σ_d², times the number of pairs: the genotypes share an
 * allele with probability 1/2, and each of two meioses decorrelates that. */
static double compute_half_sibling_signal(double morgans)
{
    return exp(-4 * morgans) / 16;
}

static double compute_smooth_correlation(const linkage_stats_t *stats, size_t a, size_t b)
{
    double distance = log(stats->morgans[a] / stats->morgans[b]);
    return exp(-distance * distance / 2);
}

/* The two estimates of the sampling covariance overlap, but each is noisy and misses a part; their
 * sum gives a χ² of about 1 a bin on simulations. Each error of known shape then adds a term of
 * rank one: close relatives count as one standard error, however many they are, and one more pair
 * stands for the variance of a count of long segments that happens to be 0. */
static double compute_covariance(const linkage_t *self, double map_scale_sd, size_t a, size_t b)
{
    const linkage_stats_t *stats = &self->stats;
    double first = stats->morgans[a], second = stats->morgans[b];
    double smooth = compute_smooth_correlation(stats, a, b);
    double relative_variance =
        COMMON_ERROR * COMMON_ERROR + SMOOTH_ERROR * SMOOTH_ERROR * smooth +
        (a == b ? INDEPENDENT_ERROR * INDEPENDENT_ERROR : 0) +
        compute_distance_variance(first) * compute_distance_variance(second) *
            (pow(self->variation.sd, 2) + pow(VARIATION_ERROR * self->variation.mean, 2) * smooth) +
        pow(map_scale_sd, 2) * log(compute_discrete_factor(compute_recombination_fraction(first))) *
            log(compute_discrete_factor(compute_recombination_fraction(second)));
    return stats->block_covariance[a][b] + stats->pair_covariance[a][b] +
           relative_variance * stats->observed[a] * stats->observed[b] +
           stats->from_relatives[a] * stats->from_relatives[b] +
           compute_half_sibling_signal(first) * compute_half_sibling_signal(second) /
               (stats->pair_count * stats->pair_count);
}

status_t linkage_init(linkage_t *self, const linkage_request_t *request, double map_scale_sd,
                      error_info_t *error)
{
    *self = (linkage_t){};
    TRY(linkage_stats_compute(&self->stats, request, error));
    size_t count = self->stats.bin_count;
    if (count == 0)
        return STATUS_OK;
    self->variation = estimate_rate_variation(&self->stats);
    self->filter_inflation = estimate_filter_inflation(request);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            self->factor[a * count + b] = compute_covariance(self, map_scale_sd, a, b);
    if (!dense_cholesky(count, self->factor))
        self->stats.bin_count = 0;
    return STATUS_OK;
}

double linkage_compute_ln_unit(const linkage_t *self, const double *parameter)
{
    double ln_unit = self->clock.ln_unit;
    for (size_t i = 0; i < self->clock.parameter_count; i++)
        ln_unit += parameter[self->clock.parameter_index[i]];
    return ln_unit;
}

/* Returns `weight` times σ_d² at one distance, and adds its derivative to `slope`. The sample's
 * parents, the first generation in which lineages can meet, start at time 1. */
static double add_distance(const linkage_t *self, const double *parameter, double morgans,
                           double weight, double *slope)
{
    double unit = exp(linkage_compute_ln_unit(self, parameter));
    double c = compute_recombination_fraction(morgans);
    two_locus_t moments;
    two_locus_compute(&moments, self->grid, parameter, -log1p(-c) * unit, 1 / unit);
    weight *= self->filter_inflation * compute_discrete_factor(c);
    dense_add(self->grid->epoch_count, weight, moments.x_slope, slope);
    for (size_t i = 0; i < self->clock.parameter_count; i++)
        slope[self->clock.parameter_index[i]] +=
            weight * (moments.ln_rate_slope - moments.start_slope / unit);
    return weight * moments.value;
}

/* As add_distance(), averaged over a log-normal true distance by two-point quadrature. */
static double add_map_distance(const linkage_t *self, const double *parameter, double morgans,
                               double weight, double *slope)
{
    if (self->variation.mean < NEGLIGIBLE_VARIATION || isinf(morgans))
        return add_distance(self, parameter, morgans, weight, slope);
    double sd = sqrt(self->variation.mean * compute_distance_variance(morgans));
    double median = morgans / cosh(sd); /* preserves the mean */
    return add_distance(self, parameter, median * exp(sd), weight / 2, slope) +
           add_distance(self, parameter, median * exp(-sd), weight / 2, slope);
}

void linkage_expect(const linkage_t *self, const double *parameter, double expected[LINKAGE_BINS],
                    double *slope)
{
    const linkage_stats_t *stats = &self->stats;
    size_t count = self->layout->count;
    double reference_slope[MAX_PARAMETERS] = {};
    double reference =
        add_map_distance(self, parameter, stats->reference_morgans, -1, reference_slope);
    for (size_t bin = 0; bin < stats->bin_count; bin++) {
        double *row = memcpy(slope + bin * count, reference_slope, count * sizeof *slope);
        expected[bin] = reference + add_map_distance(self, parameter, stats->morgans[bin], 1, row);
    }
}

static size_t evaluate_term(const void *state, const double *parameter, double *residual,
                            double *slope)
{
    const linkage_t *self = state;
    size_t count = self->stats.bin_count;
    double expected[LINKAGE_BINS];
    linkage_expect(self, parameter, expected, slope);
    for (size_t bin = 0; bin < count; bin++)
        residual[bin] = self->stats.observed[bin] - expected[bin];
    dense_whiten(count, 1, self->factor, residual);
    dense_whiten(count, self->layout->count, self->factor, slope);
    return count;
}

likelihood_term_t linkage_make_term(const linkage_t *self)
{
    return (likelihood_term_t){.name = "linkage", .state = self, .evaluate = evaluate_term};
}

void linkage_check(const linkage_t *self, const double *parameter, check_t *check)
{
    *check = (check_t){.class_count = self->stats.bin_count};
    if (check->class_count == 0)
        return;
    double slope[LINKAGE_BINS * MAX_PARAMETERS];
    linkage_expect(self, parameter, check->expected, slope);
    for (size_t bin = 0; bin < check->class_count; bin++) {
        check->from[bin] = 100 * LINKAGE_WINDOW_MORGANS * (LINKAGE_LAG[bin] - 0.5);
        check->to[bin] = 100 * LINKAGE_WINDOW_MORGANS * (LINKAGE_LAG[bin + 1] - 0.5);
        check->observed[bin] = self->stats.observed[bin];
    }
}
