/* Module 1: a transformer that attends over haplotypes and over sites in turn. Nothing in it knows
 * a haplotype's number, so it is equivariant to their order. Tokens are [sites][haplotypes]. */
#pragma once

#include "nn/attention.h"
#include "nn/mlp.h"

static constexpr int ENCODER_MAX_LAYERS = 8;

typedef struct {
    size_t width; /* a multiple of NN_WIDTH_UNIT and of `heads` */
    size_t heads, layers;
    size_t window; /* sites on each side that attention along the genome reaches */
} encoder_shape_t;

typedef struct {
    encoder_shape_t shape;
    linear_t embed;
    struct {
        attention_t samples, sites;
        feedforward_t feedforward;
    } layer[ENCODER_MAX_LAYERS];
} encoder_t;

typedef struct {
    size_t haplotypes;
    float *embedded;
    struct {
        attention_tape_t samples, sites;
        feedforward_tape_t feedforward;
    } layer[ENCODER_MAX_LAYERS];
} encoder_tape_t;

encoder_t encoder_reserve_parameters(size_t *total, size_t features, encoder_shape_t shape);
void encoder_randomise(const encoder_t *self, float *value, rng_t *rng);
encoder_tape_t encoder_create_tape(const encoder_t *self, arena_t *arena, size_t haplotypes,
                                   size_t sites);

/* Returns the latent vectors, [sites][haplotypes][width], which belong to the tape. */
const float *encoder_forward(const encoder_t *self, const pass_t *pass, const encoder_tape_t *tape,
                             size_t sites, const float *token);

/* Overwrites `d_latent`. */
void encoder_backward(const encoder_t *self, const pass_t *pass, const encoder_tape_t *tape,
                      size_t sites, const float *token, float *d_latent);
