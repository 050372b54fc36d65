/* The time bins of the threading chain, evenly spaced in ln(t + offset_gen). */
#pragma once

#include "coalescent/history.h"

static constexpr int TIME_BINS = 32;

typedef struct {
    float edge[TIME_BINS + 1]; /* generations; edge[0] is 0 */
    float center[TIME_BINS];
    float hazard[TIME_BINS]; /* the integral of 1/2N over the bin */
    float offset_gen;
} time_grid_t;

/* Resolves the external branches of `haplotype_count` haplotypes, and extends far enough above
 * `max_sample_age` to contain nearly every root. */
time_grid_t time_grid_create(const history_t *history, size_t haplotype_count,
                             double max_sample_age);
