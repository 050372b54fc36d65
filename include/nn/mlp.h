/* Linear, GELU, linear; alone, and as a transformer's feed-forward block. */
#pragma once

#include "nn/linear.h"
#include "nn/norm.h"

typedef struct {
    linear_t first, second;
} mlp_t;

typedef struct {
    float *hidden;            /* [rows][hidden] before the GELU */
    float *active, *d_active; /* one tile of rows each */
} mlp_tape_t;

mlp_t mlp_reserve_parameters(size_t *total, size_t inputs, size_t hidden, size_t outputs);
mlp_tape_t mlp_tape(const mlp_t *self, arena_t *arena, size_t rows);

void mlp_forward(const mlp_t *self, const pass_t *pass, const mlp_tape_t *tape, size_t rows,
                 const float *x, float *y);

/* Adds to `dx`, which may be nullptr. */
void mlp_backward(const mlp_t *self, const pass_t *pass, const mlp_tape_t *tape, size_t rows,
                  const float *x, const float *dy, float *dx);

/* y = LayerNorm(x + Dropout(MLP(x))), with a hidden layer four times as wide. */
typedef struct {
    mlp_t mlp;
    norm_t norm;
} feedforward_t;

typedef struct {
    mlp_tape_t mlp;
    norm_tape_t norm;
} feedforward_tape_t;

feedforward_t feedforward_reserve_parameters(size_t *total, size_t width);
void feedforward_randomise(const feedforward_t *self, float *value, rng_t *rng);
feedforward_tape_t feedforward_tape(const feedforward_t *self, arena_t *arena, size_t rows);

/* The output belongs to the tape. */
const float *feedforward_forward(const feedforward_t *self, const pass_t *pass,
                                 const feedforward_tape_t *tape, size_t rows, const float *x);

/* Turns `d` from the gradient of the output into that of x. */
void feedforward_backward(const feedforward_t *self, const pass_t *pass,
                          const feedforward_tape_t *tape, size_t rows, const float *x, float *d);
