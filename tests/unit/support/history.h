/* The smallest parameter layout, and a rough history on it that differs by seed. */
#pragma once

#include <math.h>

#include "base/rng.h"
#include "coalescent/states.h"

static constexpr int LN_RHO = BASE_EPOCHS;
static constexpr int PARAMETERS = BASE_EPOCHS + 1;

static const parameter_layout_t BASE_LAYOUT = {
    .count = PARAMETERS,
    .group = {[PARAMETER_LN_SIZE] = {0, BASE_EPOCHS}, [PARAMETER_LN_RHO] = {LN_RHO, 1}},
    .prior_sd[LN_RHO] = 1,
};

static inline void random_parameters(rng_t *rng, double parameter[PARAMETERS])
{
    double phase = 6 * rng_uniform(rng);
    for (size_t k = 0; k < PARAMETERS; k++)
        parameter[k] = sin(phase + 0.2 * (double)k) + 0.3 * rng_normal(rng);
}
