/* Random inputs for the ARG tests, and reference computations on them. */
#pragma once

#include "arg/arg.h"
#include "arg/sites.h"
#include "base/rng.h"

static constexpr double POPULATION_SIZE = 1e4;
static const history_t CONSTANT_HISTORY = {.epoch_count = 1, .size = {POPULATION_SIZE}};

/* Each rank but the first has `segments_per_rank` segments that start below `end`. Times are drawn
 * from `time_count` values, so a small count gives ties. */
arg_t make_random_arg(size_t haplotype_count, size_t segments_per_rank, uint32_t end,
                      size_t time_count, rng_t *rng);

/* Fills tmrca[haplotype_count][haplotype_count] from the definition: a haplotype meets an earlier
 * one when it has joined its parent and the parent has met that one. */
void compute_reference_tmrca(const arg_t *arg, uint32_t coordinate, float *tmrca);

/* Evenly spaced sites at which every haplotype has REF, with no missing calls. */
arg_sites_t make_uniform_sites(size_t haplotype_count, size_t count, uint32_t gap_bp,
                               double mutation_rate, double recombination_rate);
