/* Abrupt changes: where a posterior has them, how surely, and how large. Sizes are in ln N_e, the
 * more recent less the older, so that a fall is negative. */
#pragma once

#include "base/stats.h"
#include "demography/priors/posterior.h"

static constexpr int CHANGES_MAX = 32;

typedef struct {
    size_t first, median, last; /* epochs, at whose start it may lie */
    double probability;
    interval_t size;
} change_t;

typedef struct {
    double probability[MAX_EPOCHS]; /* of a change at the start of each epoch */
    double size[MAX_EPOCHS];        /* its median if so; 0 if the probability is */
    size_t count;
    change_t likely[CHANGES_MAX]; /* most recent first */
} changes_t;

/* The posterior must have steps. */
void changes_find(changes_t *self, const posterior_t *posterior);
