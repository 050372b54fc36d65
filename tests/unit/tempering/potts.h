/* Potts models with known answers. p_0 is uniform. */
#pragma once

#include "tempering/ladder.h"

static constexpr int POTTS_MAX_LENGTH = 24;
static constexpr int POTTS_MAX_STATES = 3;
static constexpr int POTTS_SMALL_SIZE = 243;

/* U = -Σ_i field[i][x_i] - Σ_{i<j} coupling[i][j] [x_i = x_j] */
typedef struct {
    size_t length, states;
    double field[POTTS_MAX_LENGTH][POTTS_MAX_STATES];
    double coupling[POTTS_MAX_LENGTH][POTTS_MAX_LENGTH];
} potts_t;

/* Five positions of three states, with normal fields and couplings of sd `strength`. */
model_t potts_small(potts_t *self, double strength, uint64_t seed);

/* Of a small model, by enumeration: each configuration's probability, and ln Z. */
double potts_enumerate(const potts_t *self, double weight, double probability[POTTS_SMALL_SIZE]);
size_t potts_index(const potts_t *self, const uint8_t *x);

/* A ferromagnet of 24 spins, all coupled alike. Its modes are all 0 and all 1, and a weak field
 * favours the second. */
model_t potts_two_modes(potts_t *self);

/* Of that model at weight 1, by summing over the number of ones: ln Z, and the chance that most
 * spins are 1. */
double potts_two_modes_exact(const potts_t *self, double *mostly_ones);
bool potts_mostly_ones(const potts_t *self, const uint8_t *x);

/* A ladder on the given weights, of which the first is 0. */
void potts_ladder(ladder_t *ladder, const model_t *model, size_t chains, const double *weight,
                  size_t count);

/* The total variation between an exact distribution and a tally of a small model's configurations.
 */
double potts_variation(const double *probability, const double *tally);
