/* From the rows of a scan to quantiles of the coalescence time. */
#pragma once

#include "smc/scan.h"
#include "tmrca/decode.h"

typedef struct {
    scan_model_t scan;
    scan_matrix_t basis;          /* row j: eigenvector j of A, over the states */
    scan_matrix_t uncalled_basis; /* those of Q */
    scan_row_t prior;             /* of each time, which is all that a collapsed repeat tells */
    float ln_edge[STATES + 1];    /* generations; a state's mass is spread evenly in ln t */
    size_t layer_count;
    bool has_repeat_state;
    const scan_kernels_t *scan_kernels;
} exact_chain_t;

/* One pair in one chunk, swept. Zero-initialise. */
typedef struct {
    const track_t *track;
    scan_step_t *step; /* [track->step_count] */
    size_t step_capacity;
    scan_rows_t rows;
    scan_row_t posterior[DECODE_ROWS]; /* at each of the chunk's rows, not normalised */
} exact_pair_t;

typedef struct {
    /* Sets value[row][quantile][0], in an array laid out as workspace_t's, and gives the forward
     * message past the last step. */
    void (*compute_quantiles)(const exact_chain_t *chain, const decode_chunk_t *chunk,
                              exact_pair_t *pair, float *value, scan_row_t *forward);

    /* Rewrites a message from the eigenbasis of one chain in that of another. */
    void (*change_basis)(const exact_chain_t *from, const exact_chain_t *to, scan_row_t *message);
} exact_kernels_t;

ISA_DECLARE(exact_kernels_t, exact_kernels);         /* one layer */
ISA_DECLARE(exact_kernels_t, exact_layered_kernels); /* two */
