/* Two biases of observed linkage disequilibrium, each estimated from the data. */
#pragma once

#include "likelihood/linkage_stats.h"

/* Variation of the recombination rate that the map does not describe, as a multiple of the
 * variation along a human chromosome. */
typedef struct {
    double mean, sd;
} rate_variation_t;

/* Regions of low recombination have more short-range disequilibrium, so rate variation shows as
 * excess variance between blocks. */
rate_variation_t estimate_rate_variation(const linkage_stats_t *stats);

/* For a variation of 1, the variance of ln(true distance) between loci `morgans` apart on the map.
 */
double compute_distance_variance(double morgans);

/* The factor by which a filter on the sample's minor-allele count has raised σ_d²; 1 if no filter
 * is evident. */
double estimate_filter_inflation(const linkage_request_t *request);
