/* A residual connection and its layer norm: y = LayerNorm(x + branch). */
#pragma once

#include "base/memory.h"
#include "nn/pass.h"

typedef struct {
    size_t width;
    size_t gain, shift; /* [width] each; the scale is 1 + gain, so both start at zero */
} norm_t;

typedef struct {
    float *branch;     /* [rows][width] the caller fills it; it becomes the standardised sum */
    float *inverse_sd; /* [rows] */
    float *output;     /* [rows][width] */
} norm_tape_t;

norm_t norm_reserve_parameters(size_t *total, size_t width);
norm_tape_t norm_tape(const norm_t *self, arena_t *arena, size_t rows);

/* Returns the tape's output. */
const float *norm_forward(const norm_t *self, const pass_t *pass, const norm_tape_t *tape,
                          size_t rows, const float *x);

/* Turns `d` from the gradient of the output into that of x, which is also that of the branch. */
void norm_backward(const norm_t *self, const pass_t *pass, const norm_tape_t *tape, size_t rows,
                   float *d);
