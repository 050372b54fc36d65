/* The layers' inner loops, compiled for each instruction set. */
#pragma once

#include "nn/attention.h"

/* Rows that a layer takes at a time, so that what lies between its products stays in cache. */
static constexpr int TILE_ROWS = 256;

typedef struct {
    /* Copies `row` to each row of `y`; adds each row of `x` to `sum`. */
    void (*repeat_row)(size_t rows, size_t width, const float *row, float *y);
    void (*sum_rows)(size_t rows, size_t width, const float *x, float *sum);

    /* Counts are multiples of NN_WIDTH_UNIT. gelu_and_slope() also replaces x by dy/dx, and
     * dropout() is its own backward pass. */
    void (*gelu)(size_t count, const float *x, float *y);
    void (*gelu_and_slope)(size_t count, float *x, float *y);
    void (*multiply)(size_t count, const float *factor, float *x);
    void (*dropout)(size_t count, float rate, uint64_t seed, const float *x, float *y);

    void (*norm)(const norm_t *self, const pass_t *pass, const norm_tape_t *tape, size_t rows,
                 const float *x);
    void (*norm_backward)(const norm_t *self, const pass_t *pass, const norm_tape_t *tape,
                          size_t rows, float *d);
} row_kernels_t;

ISA_DECLARE(row_kernels_t, row_kernels);

typedef struct {
    size_t (*count_scratch_floats)(const attention_t *self, size_t longest);

    /* From the tape's `projected` to its `mixed`. */
    void (*forward)(const attention_t *self, const pass_t *pass, const attention_tape_t *tape,
                    attention_shape_t sequences);

    /* Replaces `projected` by its gradient. */
    void (*backward)(const attention_t *self, const pass_t *pass, const attention_tape_t *tape,
                     attention_shape_t sequences, const float *d_mixed);
} attention_kernels_t;

ISA_DECLARE(attention_kernels_t, attention_kernels);
