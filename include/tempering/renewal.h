/* Population renewal: how much of a ladder predates a phase, and when none of it will. */
#pragma once

#include "tempering/ladder.h"

static constexpr int RENEWAL_MAX_POINTS = 256;

/* ε: a population is renewed when at most ε times one rung's chains are old. */
static constexpr double RENEWAL_TOLERANCE = 0.01;

typedef struct {
    size_t reference;      /* configurations born before this round are old */
    size_t rounds;         /* observed so far */
    size_t renewal_rounds; /* when G first fell to `threshold`; 0 until then */
    double threshold;      /* ε over the number of rungs */

    /* Every `stride` rounds, which doubles whenever the record fills, and at the renewal. */
    size_t point_count, stride;
    double round[RENEWAL_MAX_POINTS];
    double ladder_old[RENEWAL_MAX_POINTS];     /* G, the old fraction of the whole ladder */
    double endpoint_fresh[RENEWAL_MAX_POINTS]; /* F, the fresh fraction of the top rung */

    /* The forecast, from a line through ln G; NaN until there is one. It never decides the stop. */
    double decay_rounds, predicted_rounds;
} renewal_t;

/* Starts a phase in which all that the ladder now holds is old. */
void renewal_begin(renewal_t *self, const ladder_t *ladder);

/* Runs one round of the ladder, and records it. */
void renewal_step(renewal_t *self, ladder_t *ladder);

/* How far the phase is toward its renewal, from 0 to 1, by the forecast. */
double renewal_estimate_progress(const renewal_t *self);
