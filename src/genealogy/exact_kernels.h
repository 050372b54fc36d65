/* One haplotype's thread over a run of sites. A message is [haplotypes][BRANCH_BINS]. */
#pragma once

#include "base/isa.h"
#include "genealogy/branch.h"
#include "genealogy/decoding.h"

typedef struct {
    const decoding_t *decoding;
    const branch_bins_t *bins;
    weighted_sites_t sites;
    bool starts_chain;     /* the chain starts at the first of these sites */
    site_range_t reported; /* for draws */
    size_t haplotype;
} exact_run_t;

/* The current state of a drawn thread. */
typedef struct {
    size_t parent, bin;
} exact_state_t;

typedef struct {
    /* Takes `message` from the last site to the one before the first. `retained`, unless nullptr,
     * gets the message at each site. */
    void (*backward)(const exact_run_t *run, float *message, float *retained);

    /* Takes `message` from the site before the first to the last, and returns the log-evidence
     * gained. Unless `retained` is nullptr, fills the haplotype's part of `value`. */
    double (*forward)(const exact_run_t *run, float *message, const float *retained, float *value);

    void (*draw)(const exact_run_t *run, const float *retained, exact_state_t *state,
                 thread_draw_t *draw);
} exact_thread_kernels_t;

ISA_DECLARE(exact_thread_kernels_t, exact_thread_kernels);
