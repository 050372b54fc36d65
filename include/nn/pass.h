/* What every layer shares. A model keeps all its parameters in one block of floats, and a layer
 * holds only offsets into it, so that threads can run the same model on different inputs.
 *
 * Activations are row-major, one row a token. A layer's `tape` keeps what its backward pass needs
 * and is spent by that pass. Backward passes add to the gradient. No pass allocates. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/isa.h"

/* The widths of norms and of hidden layers are multiples of this. */
static constexpr int NN_WIDTH_UNIT = ISA_MAX_LANES;

typedef struct {
    const float *value; /* the parameters */
    float *gradient;    /* laid out like them; nullptr if there will be no backward pass */
    isa_t isa;
    float dropout; /* 0 outside training */
    uint64_t seed; /* fixes the dropout masks, so a backward pass can make them again */
} pass_t;

/* Claims `count` more of a model's `total` parameters, and gives their offset. */
static inline size_t parameters_reserve(size_t *total, size_t count)
{
    *total += count;
    return *total - count;
}
