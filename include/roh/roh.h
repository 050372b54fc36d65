/* Runs of homozygosity: the segments in which an individual's two haplotypes descend unbroken from
 * one ancestor, with that ancestor's age. */
#pragma once

#include "base/memory.h"
#include "base/monitor.h"
#include "base/stats.h"
#include "cohort/cohort.h"

static constexpr double ROH_MIN_LENGTH_BP = 1e5;
static constexpr double ROH_DEFAULT_RECOMBINATION_RATE = 1e-8;

typedef struct {
    const cohort_t *cohort;
    size_t individual_count;
    const uint32_t *individual; /* [individual_count] those to decode */

    size_t map_count;
    const dataset_t *const *genetic_map;
    double recombination_rate; /* per base per generation; unused with a map */
    double mutation_rate;      /* the centre of its prior; 0 if unknown */
    uint32_t min_length_bp;
    size_t threads;
    const monitor_t *monitor;
} roh_request_t;

typedef struct {
    cohort_range_t range;
    double assessed_bp; /* its length, less the long intervals that no sample has called */
    interval_t age_gen;
} roh_run_t;

typedef struct {
    size_t count, capacity;
    roh_run_t *run; /* in the genome's order */
} roh_run_list_t;

typedef struct {
    double genome_bp;  /* assessed, on the contigs that are long enough for a run */
    double false_rate; /* heterozygous calls per called base; NaN for markers */
    size_t individual_count;
    roh_run_list_t *runs; /* [individual_count] in the request's order */
} roh_t;

/* Fits the model to the cohort, then decodes each individual. roh_free() is safe afterwards,
 * whatever the result. */
status_t roh_find(roh_t *self, const roh_request_t *request, error_info_t *error);
void roh_free(roh_t *self);
