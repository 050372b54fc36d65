/* A self-attention block, y = LayerNorm(x + MultiHead(x)), with dropout on the weights. */
#pragma once

#include "nn/linear.h"
#include "nn/norm.h"

static constexpr int ATTENTION_MAX_HEADS = 16;

/* What one head sees. Its cost is proportional to behind + ahead, or to the length if that is less.
 */
typedef struct {
    size_t behind, ahead;
    float slope; /* the logit falls by this for each step of distance */
} attention_reach_t;

/* How rows make up sequences: item t of sequence s is row s·sequence_step + t·item_step. */
typedef struct {
    size_t count, length;
    size_t sequence_step, item_step;
} attention_shape_t;

typedef struct {
    size_t heads;
    attention_reach_t reach[ATTENTION_MAX_HEADS];
    linear_t project; /* to queries, keys and values */
    linear_t merge;
    norm_t norm;
} attention_t;

typedef struct {
    float *projected; /* [rows][3 width] */
    float *mixed;     /* [rows][width] */
    float *scratch;
    norm_tape_t norm;
} attention_tape_t;

/* `heads` divides `width`. Every head sees its whole sequence until the caller sets `reach`. */
attention_t attention_reserve_parameters(size_t *total, size_t width, size_t heads);
void attention_randomise(const attention_t *self, float *value, rng_t *rng);
attention_tape_t attention_tape(const attention_t *self, arena_t *arena, size_t rows,
                                size_t longest);

/* The output belongs to the tape. */
const float *attention_forward(const attention_t *self, const pass_t *pass,
                               const attention_tape_t *tape, attention_shape_t sequences,
                               const float *x);

/* Turns `d` from the gradient of the output into that of x. */
void attention_backward(const attention_t *self, const pass_t *pass, const attention_tape_t *tape,
                        attention_shape_t sequences, const float *x, float *d);
