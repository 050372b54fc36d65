/* The calibrated Gaussian likelihood of a history: all that a prior needs from the data. */
#pragma once

#include <stddef.h>

#include "coalescent/history.h"
#include "coalescent/observation.h"

/* ln L(x) = -½ |target - basis x|² + a constant, with the nuisance parameters integrated out. The
 * rows of `basis` are orthogonal under the reference prior, and come most informative first. */
typedef struct {
    grid_t grid;
    observation_t observation;             /* as fitted with the history */
    double centre[MAX_EPOCHS];             /* the history about which the likelihood was expanded */
    size_t rank;                           /* 20 or so */
    double basis[MAX_EPOCHS * MAX_EPOCHS]; /* [rank][epochs] */
    double target[MAX_EPOCHS];             /* [rank] */
} gaussian_likelihood_t;
