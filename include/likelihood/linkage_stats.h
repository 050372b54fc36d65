/* Observed linkage disequilibrium by genetic distance, with its sampling covariance. */
#pragma once

#include "base/isa.h"
#include "base/monitor.h"
#include "likelihood/linkage_windows.h"

static constexpr int LINKAGE_MIN_INDIVIDUALS = 6;

typedef struct {
    const cohort_t *cohort;
    size_t individual_count;
    const uint32_t *haplotype; /* [2 individual_count] adjacent ones are summed to a dosage */
    linkage_map_t map;
    isa_t isa;
    size_t threads;
    const monitor_t *monitor;
    const char *stage;
} linkage_request_t;

/* σ_d² by bin, less its value at a reference distance: that of unlinked loci or, for a single
 * chromosome, the longest that it has. Relatives and structure add the same to both. */
typedef struct {
    size_t bin_count; /* 0 if the samples or the contigs are insufficient */
    size_t individual_count;
    double morgans[LINKAGE_BINS]; /* the harmonic mean of the bin's map distances */
    double reference_morgans;     /* INFINITY for unlinked loci */
    double observed[LINKAGE_BINS];
    double pair_count; /* of individuals compared */
    double total_morgans, sites_per_window;

    /* Estimates of the covariance, from blocks of the genome and from pairs of individuals. */
    size_t block_count;
    double block_covariance[LINKAGE_BINS][LINKAGE_BINS];
    double pair_covariance[LINKAGE_BINS][LINKAGE_BINS];

    double from_relatives[LINKAGE_BINS]; /* the part of `observed` that close relatives add */
} linkage_stats_t;

status_t linkage_stats_compute(linkage_stats_t *self, const linkage_request_t *request,
                               error_info_t *error);

/* An upper bound on the memory that linkage_stats_compute() needs for a whole genome. */
size_t linkage_stats_estimate_bytes(size_t individual_count, size_t threads);
