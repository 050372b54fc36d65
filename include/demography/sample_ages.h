/* Samples of different ages on one history. Lineages sampled a generations ago coalesce under N(t)
 * for t > a, so a fit of those samples alone is a likelihood of N(a + t). */
#pragma once

#include "base/status.h"
#include "demography/gaussian_likelihood.h"

typedef struct {
    double age_gen;
    const gaussian_likelihood_t *summary; /* its times count from `age_gen` */
} dated_likelihood_t;

/* The joint likelihood of N(t), on the grid of part[0], which must be the youngest. */
status_t sample_ages_combine(gaussian_likelihood_t *combined, const dated_likelihood_t *part,
                             size_t part_count, error_info_t *error);

/* The history x as samples of this age see it, on the same grid. */
void sample_ages_shift_history(const grid_t *grid, const double *x, double age_gen,
                               double *shifted);
