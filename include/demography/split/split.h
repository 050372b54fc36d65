/* The posterior of the separation (separation.h): a Laplace approximation for each of its shapes,
 * weighed by their evidence. */
#pragma once

#include <stdint.h>

#include "base/stats.h"
#include "demography/split/separation.h"

typedef struct {
    interval_t relative_rate[MAX_EPOCHS]; /* pointwise */
    double probability;                   /* that the relative rate falls below a half */
    interval_t time_gen;                  /* when it does; 0 if it never does */
    double gene_flow_probability;         /* of a gradual or leaky shape */
} split_t;

typedef struct split_fit split_fit_t;

/* The summaries must outlive the fit. split_fit_free() is safe afterwards, whatever the result. */
status_t split_fit_init(split_fit_t **self, const gaussian_likelihood_t *const summary[CURVE_COUNT],
                        error_info_t *error);

/* Fits each shape to the summaries as they now are, from where it last stood. Gives the cross
 * history about which that summary is best taken next, and how far the mean of the split's ln t
 * moved. */
status_t split_fit_update(split_fit_t *self, double *cross_x, double *ln_time_change,
                          error_info_t *error);

/* After an update. */
status_t split_fit_describe(const split_fit_t *self, uint64_t seed, split_t *split,
                            error_info_t *error);

void split_fit_free(split_fit_t *self);
