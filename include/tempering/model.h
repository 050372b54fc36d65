/* What the sampler needs of a model, and the local moves.
 *
 * A configuration is `length` positions, each in one of `states` states. At weight w the model is
 * p_w(x) = p_0(x) exp(-w U(x)) / Z_w, where p_0 can be drawn exactly and U is the energy. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/rng.h"

static constexpr int MODEL_MAX_STATES = 32;

/* The model has one current configuration, so that it can keep what makes a conditional cheap. The
 * sampler owns the configuration, and passes it to each call. */
typedef struct {
    size_t length, states;
    void *context;

    /* Fills `x` from p_0. */
    void (*draw)(void *context, uint8_t *x, rng_t *rng);

    /* Makes `x` current. This and change() are nullptr for a model that keeps nothing. */
    void (*load)(void *context, const uint8_t *x);

    double (*energy)(void *context, const uint8_t *x);

    /* probability[b] ∝ p_w(x_position = b | the rest), at any scale that does not underflow. */
    void (*conditional)(void *context, const uint8_t *x, size_t position, double weight,
                        double *probability);

    /* Told, straight after conditional(), that x[position] is about to become `state`. */
    void (*change)(void *context, const uint8_t *x, size_t position, uint8_t state);
} model_t;

typedef enum { MOVE_METROPOLIZED_GIBBS, MOVE_GIBBS, MOVE_METROPOLIS } move_t;

/* Makes `sweeps` attempts at each position of `x`, leaving p_weight invariant. Returns U(x). */
double model_sweep(const model_t *self, move_t move, double weight, size_t sweeps, uint8_t *x,
                   rng_t *rng);

/* The fraction of positions at which two configurations differ. */
double model_compute_distance(const model_t *self, const uint8_t *x, const uint8_t *y);
