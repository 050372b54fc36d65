/* The hidden Markov model of one individual's two haplotypes, in windows along a contig.
 *
 * A state is the age t of their common ancestor. Over M Morgans it persists with probability
 * exp(-decay M), and is otherwise redrawn by `jump`. The heterozygous calls in a window are
 * Poisson. The last state is the background: every age whose segments are shorter than a window. */
#pragma once

#include <stddef.h>

#include "base/isa.h"

static constexpr int ROH_STATES = 16;
static constexpr int ROH_BACKGROUND = ROH_STATES - 1;

typedef struct {
    alignas(64) float at[ROH_STATES];
} roh_row_t;

typedef struct {
    roh_row_t start, decay;
    roh_row_t jump[ROH_STATES];      /* row k: the distribution after a segment in state k */
    roh_row_t jump_into[ROH_STATES]; /* its transpose */
    roh_row_t rate; /* heterozygous calls per unit of exposure; unused for the background */

    /* The probability that a window inside a run looks like the background, as a collapsed repeat
     * or a multinucleotide mutation makes it. */
    float outlier_probability;
} roh_hmm_t;

typedef struct {
    float morgans;  /* since the previous window */
    float exposure; /* called bases; for markers, the heterozygous calls expected */
    float count;    /* heterozygous calls */

    /* ln P(count | background), less the terms count ln(exposure) - ln(count!) of a Poisson. */
    float ln_background;
} roh_window_t;

/* One window after a sweep. The posterior is forward∘backward. */
typedef struct {
    roh_row_t stay;     /* the probability of no recombination since the previous window */
    roh_row_t emission; /* relative to the background's, and divided by the forward pass's scale */
    roh_row_t entered;  /* the part of `forward` in which a segment starts in this window */
    roh_row_t forward, backward;
} roh_cell_t;

/* Posterior expectations by state. The calls and the exposure are without outlier windows. */
typedef struct {
    roh_row_t windows, outliers, count, exposure;
    roh_row_t count_squared, count_exposure, exposure_squared;
} roh_sums_t;

typedef struct {
    /* Fills `cell` [window_count]; window_count is at least 1. */
    void (*sweep)(const roh_hmm_t *hmm, const roh_window_t *window, size_t window_count,
                  roh_cell_t *cell);

    /* After a sweep, sets `sums`. */
    void (*sum)(const roh_hmm_t *hmm, const roh_window_t *window, const roh_cell_t *cell,
                size_t window_count, roh_sums_t *sums);

    /* After a sweep: `probability` [window_count] that each window lies in an unbroken segment of
     * at least `min_windows`, in a state other than the background. */
    void (*find_coverage)(const roh_cell_t *cell, size_t window_count, size_t min_windows,
                          float *probability);
} roh_kernels_t;

ISA_DECLARE(roh_kernels_t, roh_kernels);
