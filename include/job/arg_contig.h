/* The part of the arg job that infers and stores one contig. */
#pragma once

#include "arg/sites.h"
#include "arg/time_grid.h"
#include "trees/archive_writer.h"

/* The consensus and the allele ages pool at least this many draws, however few are stored. */
static constexpr size_t MIN_POOLED_DRAWS = 48;
/* Sites that are threaded beyond each end of a region. */
static constexpr size_t ARG_FLANK_SITES = 1024;

typedef struct {
    const haplotype_panel_t *panel; /* of whole contigs */
    const cohort_t *cohort;         /* of the reported regions, with the panel's contig numbers */
    const float *sample_age;        /* [haplotypes] */
    time_grid_t grid;
    const observation_t *observation;
    size_t stored_draws, threads;
    uint64_t seed;
    const monitor_t *monitor;
    archive_writer_t *archive;
} arg_request_t;

typedef struct {
    size_t site_count, tree_count;
    size_t multiple_mutation_sites, ignored_sites;
} arg_contig_stats_t;

size_t arg_count_pooled_draws(size_t stored_draws);

/* `reported` is the panel's sites in the region of one contig; there is at least one. */
status_t arg_infer_contig(const arg_request_t *request, site_range_t reported,
                          arg_contig_stats_t *stats, error_info_t *error);
