/* The hidden Markov chain that threads one haplotype onto a partial ARG. State (j, b) joins the
 * lineage above the candidate haplotype j in time bin b; docs/arg.md gives the model. */
#pragma once

#include "arg/neighbors.h"
#include "arg/partial_arg.h"
#include "base/isa.h"

/* With more threaded haplotypes than this, each interval of sites considers only this many. */
static constexpr size_t MAX_CANDIDATES = 16;

typedef struct {
    alignas(64) float bin[TIME_BINS];
} bin_values_t;

/* Consecutive sites that share their candidates and the prior of each state. */
typedef struct {
    bin_values_t prior[MAX_CANDIDATES];
    bin_values_t detach_weight;         /* C(b): the integral of 1 / survival up to the bin */
    bin_values_t inverse_normalizer;    /* 1 / sum of prior(b') C(min(b, b')) */
    uint16_t candidate[MAX_CANDIDATES]; /* ranks */
} chain_block_t;

/* A site that tells the states apart or ends a block, with the sites since the previous step. */
typedef struct {
    uint32_t site, block;
    uint32_t candidate_alleles; /* one bit for each candidate */
} chain_step_t;

/* Step 0 is the state before the window. */
typedef struct {
    const partial_arg_t *arg;
    const neighbor_index_t *neighbors;
    uint32_t *cursor; /* [haplotypes] by rank: the segment last looked up */

    size_t candidate_count, step_count;
    chain_block_t *block;
    chain_step_t *step;
    bin_values_t *forward;    /* [step_count][candidate_count] unnormalized messages */
    bin_values_t (*carry)[2]; /* [step_count] by candidate allele: the factor of a retained state */
} chain_t;

typedef struct {
    /* Filters the sites [first_site, end_site). `first_site` is a multiple of 64; unless it is 0,
     * `previous` is the state at the site before it. */
    void (*run_forward)(chain_t *self, size_t first_site, size_t end_site,
                        const path_segment_t *previous);

    /* Samples a path through the filtered sites, and writes the segments that start among them
     * from last to first, at most one a site. Returns their number. */
    size_t (*sample_path)(const chain_t *self, rng_t *rng, path_segment_t *reversed);
} chain_kernels_t;

ISA_DECLARE(chain_kernels_t, chain_kernels);

/* For windows of up to `max_sites` sites. Check arena->failed afterwards. */
chain_t chain_create(arena_t *arena, const partial_arg_t *arg, const neighbor_index_t *neighbors,
                     size_t max_sites);

/* Replaces the candidates of least `mass` [MAX_CANDIDATES] by the next haplotype's longest matches
 * around `site`, a multiple of NEIGHBOR_INTERVAL_SITES. Returns a bit for each one replaced. */
uint32_t chain_update_candidates(const chain_t *self, size_t site, const float *mass,
                                 uint16_t candidate[MAX_CANDIDATES]);

/* A segment that starts at a uniform genetic position between two sites. */
path_segment_t chain_draw_breakpoint(const arg_sites_t *sites, size_t left_site, size_t right_site,
                                     rng_t *rng);
