/* The SMC' process of two haplotypes, with the epochs lumped into fewer states. */
#pragma once

#include "coalescent/parameter_layout.h"

static constexpr int STATES = 32;

/* The values that define the process, in the grid's units, or a gradient in them. The flux
 * between states a < b is flux[a] exp(ln_mass[b]) in both directions. */
typedef struct {
    double ln_mass[STATES]; /* stationary */
    double rate[STATES];    /* of heterozygous sites: the mean time within the state */
    double flux[STATES];
    double uncallable_fraction, layer_rate; /* 1/correlation length; both 0 for one layer */
} states_t;

static constexpr int STATE_VALUES = 3 * STATES + 2;

/* The first epoch of a state; the epoch count for state STATES. */
size_t states_first_epoch(const grid_t *grid, size_t state);

/* `slope` [parameters] gets the derivative in each parameter. `within_x` [epochs] is nullptr within
 * a population; across two, it is the fixed history in which a lineage rejoins its own branch. */
void states_init(states_t *self, states_t *slope, const grid_t *grid,
                 const parameter_layout_t *layout, const double *parameter, const double *within_x);
