/* The likelihood of a history from pairs of haplotypes, block by block. */
#pragma once

#include "base/memory.h"
#include "base/parallel.h"
#include "likelihood/blocks.h"
#include "likelihood/call_statistics.h"
#include "likelihood/checks.h"
#include "smc/sequences.h"

/* More pairs than this add next to nothing to what one block says, so the blocks take turns. */
static constexpr int PAIRS_PER_BLOCK = 24;

typedef struct {
    sequences_t sequences;
    double *called; /* [sequences] the called length of each */
    double cut;     /* the uncalled length that was cut out */
} pair_block_t;

typedef struct {
    size_t block_count, per_block, threads;
    pair_block_t *block;
    size_t step_count;
    call_statistics_t *call_statistics; /* [block_count] taken before the sites were thinned */
    uint32_t thinning_bp; /* the settings' window, or 0 if there are no multinucleotide mutations */
    double called_fraction; /* of the length outside uncalled gaps: ρ per base over ρ per called
                               base */
    scan_rows_t rows[PARALLEL_MAX_THREADS];

    /* From the last call of pairs_score(). */
    double ln_likelihood, gradient[MAX_PARAMETERS];
    double length;       /* called, of the sequences that were scored */
    double *block_score; /* [block_count][parameters] less each block's fraction of the gradient */
    double *block_length;
    score_t *raw;
    arena_t arena;
} pairs_t;

/* pairs_free() is safe afterwards, whatever the result. */
status_t pairs_init(pairs_t *self, const call_settings_t *settings, const blocks_t *blocks,
                    const pair_t *pair, size_t pair_count, size_t threads, error_info_t *error);

/* One pass over one sequence in `every`. */
status_t pairs_score(pairs_t *self, const pair_hmm_t *chain, size_t every, error_info_t *error);

/* Distances between neighbouring heterozygous sites, against what the chain expects. */
void pairs_check(const pairs_t *self, const pair_hmm_t *chain, double unit_bp, check_t *check);

void pairs_free(pairs_t *self);
