/* Whether and when two populations split, from their allele frequencies and their histories. It
 * needs no phase. */
#pragma once

#include "base/stats.h"
#include "demography/gaussian_likelihood.h"
#include "demography/split/divergence.h"

/* A split is reported from this probability up. */
static constexpr double SPLIT_MIN_PROBABILITY = 0.95;

typedef struct {
    bool is_dated;
    interval_t time_gen; /* 0 unless `is_dated` */
    double probability;  /* that the two are not one population */
    double gene_flow_probability;
    double fst; /* NaN if there are too few sites */
} pair_split_t;

/* `age_gen` is that of the samples behind `moments`. */
status_t pair_split_estimate(pair_split_t *self, const pair_moments_t *moments,
                             const gaussian_likelihood_t *const summary[2], const double age_gen[2],
                             error_info_t *error);
