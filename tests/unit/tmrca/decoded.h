/* Cohorts to decode, and a buffer for the output. */
#pragma once

#include "tmrca/decode.h"

static constexpr int SITE_STEP_BP = 50; /* sites lie at multiples of this */

/* Haplotypes whose rate of mutation wanders about 1/2,000 bases, with long intervals near 0. */
cohort_t wandering_cohort(size_t haplotype_count, uint32_t length_bp, uint64_t seed);

bool differ_at(const cohort_t *cohort, pair_t pair, uint32_t position);

/* All pairs of the cohort, over its one contig. `request` points into the struct. */
typedef struct {
    decode_request_t request;
    cohort_range_t range;
    rows_t rows;
    pair_t pair[128];
    float (*value)[DECODE_QUANTILES]; /* [rows][pairs]; the caller frees it */
} decoded_t;

void decoded_init(decoded_t *self, const cohort_t *cohort, uint32_t stride);

const float *decoded_at(const decoded_t *self, uint32_t position, size_t pair);

/* Compares at every row of `coarse`. */
void assert_decoded_alike(const decoded_t *coarse, const decoded_t *fine, double tolerance);
