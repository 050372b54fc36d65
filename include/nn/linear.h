/* y = W x + b. */
#pragma once

#include "base/rng.h"
#include "nn/pass.h"

typedef struct {
    size_t inputs, outputs;
    size_t weight; /* [outputs][inputs] */
    size_t bias;   /* [outputs] */
} linear_t;

linear_t linear_reserve_parameters(size_t *total, size_t inputs, size_t outputs);

/* Weights uniform within 1/√inputs of zero. A layer that is not randomised starts at zero. */
void linear_randomise(const linear_t *self, float *value, rng_t *rng);

void linear_forward(const linear_t *self, const pass_t *pass, size_t rows, const float *x,
                    float *y);

/* Adds to `dx`, which may be nullptr. */
void linear_backward(const linear_t *self, const pass_t *pass, size_t rows, const float *x,
                     const float *dy, float *dx);
