/* The result's `cross_coalescence`, for two populations that were fitted on one grid. */
#pragma once

#include "job/splits.h"

/* `split` is the estimate from divergence. For phased samples it is replaced by the estimate from
 * pairs of haplotypes, and `used_haplotypes` is set, unless only divergence detects the split. */
status_t cross_coalescence_describe(run_t *run, const cohort_t *view,
                                    const fitted_population_t population[2], pair_split_t *split,
                                    bool *used_haplotypes, error_info_t *error);

/* A new reference to {"median", "lower", "upper"}, or to null for a time of 0. */
json_t *describe_split_time(interval_t time_gen);
