/* Module 2: the three heads. Each corrects a proposal that the flow filter has already made, and
 * starts at zero. These are the layers that read the latent vectors; proposal.c joins
 * their outputs to the warm start. */
#pragma once

#include "nn/mlp.h"

/* The scalars that weigh the warm start. */
typedef enum {
    MIX_DISTANCE, /* in a parent's score: how much further it is than the nearest */
    MIX_COPY,     /* and how well it matches here */
    MIX_AGE_SLOPE,
    MIX_AGE_SHIFT,
    MIX_SD,
    MIX_BREAK_SHIFT,
    MIX_BREAK_ALPHA, /* in the logit of leaving a parent: how unlikely it would be redrawn */
    MIX_BREAK_AGE,
    MIX_BREAK_PRIVATE,
    MIXES
} mix_t;

/* A small MLP on each pair corrects the parent's score, the logit of leaving it, and its age. */
static constexpr int PAIR_FEATURES = 8;
static constexpr int PAIR_HIDDEN = 16;
typedef enum { PAIR_SCORE, PAIR_BREAK, PAIR_AGE, PAIR_OUTPUTS } pair_output_t;

typedef struct {
    linear_t query, key;
    mlp_t time, breakpoint, pair;
    size_t mix; /* [MIXES], the last parameters claimed */
} heads_t;

/* The ELBO's backward pass replaces the three outputs by their gradients. */
typedef struct {
    float *affinity;   /* [sites][parent][padded] query·key/√width */
    float *time;       /* [sites][haplotypes][2] for the mean and the sd of ln t */
    float *breakpoint; /* [sites][haplotypes] */

    size_t haplotypes, padded;
    float *query, *key;
    float *extra;    /* [sites][haplotypes][width] */
    float *adjacent; /* [sites][haplotypes][2 width] the vectors before and at each site */
    float *d_adjacent;
    mlp_tape_t time_tape, breakpoint_tape;
} heads_tape_t;

heads_t heads_reserve_parameters(size_t *total, size_t width);
void heads_initialise(const heads_t *self, float *value, rng_t *rng);
heads_tape_t heads_create_tape(const heads_t *self, arena_t *arena, size_t haplotypes,
                               size_t padded, size_t sites);

void heads_forward(const heads_t *self, const pass_t *pass, const heads_tape_t *tape, size_t sites,
                   const float *latent);

/* Adds to `d_latent`. */
void heads_backward(const heads_t *self, const pass_t *pass, const heads_tape_t *tape, size_t sites,
                    const float *latent, float *d_latent);
