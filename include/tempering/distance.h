/* Fractional Hamming distances within and between two populations. If both sample one distribution,
 * the distances within each and between them are alike. */
#pragma once

#include "tempering/ladder.h"

typedef struct {
    double q05, median, q95;
} distance_summary_t;

typedef struct {
    distance_summary_t all_pairs, nearest; /* a configuration is never its own neighbour */
    double identical_fraction;             /* those whose nearest neighbour is at distance 0 */
} hamming_distances_t;

typedef struct {
    hamming_distances_t within_sample, within_reference, between;
} distance_comparison_t;

/* Of the top rungs of two ladders on one model, each with two chains or more. */
status_t distance_compare(distance_comparison_t *self, const ladder_t *sample,
                          const ladder_t *reference, error_info_t *error);
