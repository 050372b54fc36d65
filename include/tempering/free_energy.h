/* Estimates from the work W = E_upper - E_lower, evaluated on samples of two neighbouring rungs.
 * ΔF is -ln(Z_upper / Z_lower). */
#pragma once

#include <stddef.h>

typedef struct {
    size_t count; /* of each sample */
    const double *lower, *upper;
} work_samples_t;

double estimate_free_energy_forward(const work_samples_t *work);
double estimate_free_energy_reverse(const work_samples_t *work);
double estimate_free_energy_bennett(const work_samples_t *work);

/* Of the weights exp(scale × value): the effective sample size, as a fraction of `count`. */
double compute_reweighting_ess(const double *value, size_t count, double scale);

/* The fraction of those weights that the heaviest 1% carry. */
double compute_top_weight_fraction(const double *sorted, size_t count, double scale);

/* The slope against W of the log ratio of the two histograms: -1 at equilibrium, and NaN if they
 * share too few bins. `scratch` has capacity for 2 count. */
double crooks_slope(const work_samples_t *work, double *scratch);
