/* A ladder: populations of chains at increasing weights, which exchange configurations. Fresh ones
 * enter at the bottom, from p_0 or from a reservoir, and nothing copies one while it runs. */
#pragma once

#include "base/memory.h"
#include "base/status.h"
#include "tempering/model.h"

static constexpr int LADDER_MAX_RUNGS = 32;

/* A configuration, with the labels that travel with it. */
typedef struct {
    uint8_t *x;
    double energy;
    size_t birth;     /* the round in which it entered the bottom */
    size_t tag;       /* for following it; a fresh configuration inherits the one it replaces */
    bool visited_top; /* since birth */
} replica_t;

/* Copies the states and the labels. */
void replica_copy(replica_t *self, const replica_t *source, size_t length);

typedef struct {
    double weight;
    replica_t *chain;          /* [chain_count] */
    size_t attempts, accepted; /* swaps with the rung above */
} rung_t;

typedef struct {
    const model_t *model;
    move_t move;
    size_t sweeps; /* in each round */
    size_t chain_count, rung_count;
    rung_t rung[LADDER_MAX_RUNGS]; /* from the bottom */
    size_t round;                  /* the number run so far */

    /* Once lower rungs have been dropped. */
    size_t dropped_count, reservoir_size;
    const uint8_t *reservoir; /* [reservoir_size][length] drawn at the bottom rung's weight */
    double ln_z_bottom;

    rng_t rng;
    arena_t arena;
} ladder_t;

/* A single rung at weight 0. ladder_free() is safe afterwards, whatever the result. */
status_t ladder_init(ladder_t *self, const model_t *model, move_t move, size_t sweeps,
                     size_t chain_count, rng_t rng, error_info_t *error);

/* A separate population on the rungs of `source`, which must outlive it. Every chain starts as a
 * fresh configuration, so the two share nothing but a reservoir. */
status_t ladder_init_like(ladder_t *self, const ladder_t *source, size_t chain_count, rng_t rng,
                          error_info_t *error);
void ladder_free(ladder_t *self);

/* Storage for one rung's chains, which lasts as long as the ladder; nullptr if there is none. */
replica_t *ladder_allocate_chains(ladder_t *self);

/* Puts a rung at index `index`, starting from copies of `chain` [chain_count]. The capacity must
 * allow it.
 */
status_t ladder_insert(ladder_t *self, size_t index, double weight, const replica_t *chain,
                       error_info_t *error);

/* Local moves, then a swap attempt for every chain on every link, then a fresh bottom. */
void ladder_run_round(ladder_t *self);

/* The configurations of a rung that were born before round `reference`. */
size_t ladder_count_old(const ladder_t *self, size_t rung, size_t reference);

/* Link k joins rungs k and k + 1. The chance that it swaps two chains: */
double ladder_compute_swap_probability(const ladder_t *self, size_t link, const replica_t *lower,
                                       const replica_t *upper);

/* The mean of that over every partner across the link, for a chain of the upper rung (`downward`)
 * or of the lower. */
double ladder_compute_mobility(const ladder_t *self, size_t link, size_t chain, bool downward);

/* The observed fraction of swaps accepted since the counts were reset; 1 before any attempt. */
double ladder_get_acceptance(const ladder_t *self, size_t link);
size_t ladder_find_weakest_link(const ladder_t *self);
void ladder_reset_acceptance(ladder_t *self);

/* The work W = E_{k+1} - E_k of a configuration on link k is this times its energy. */
static inline double ladder_get_weight_step(const ladder_t *self, size_t link)
{
    return self->rung[link + 1].weight - self->rung[link].weight;
}

/* In rounds. */
static inline double ladder_get_age(const ladder_t *self, const replica_t *chain)
{
    return (double)(self->round - chain->birth);
}

static inline const rung_t *ladder_get_top(const ladder_t *self)
{
    return &self->rung[self->rung_count - 1];
}
