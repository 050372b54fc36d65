/* Adam (Kingma and Ba 2015), climbing the gradient, with decay rates 0.9 and 0.99. */
#pragma once

#include "base/memory.h"

/* A run of parameters with its own rate. Its gradient is scaled down to a norm of `clip`. */
typedef struct {
    size_t first, count;
    float rate, clip;
} adam_group_t;

typedef struct {
    float *mean, *square; /* running moments of each parameter's gradient */
    size_t steps;
} adam_t;

adam_t adam_make(arena_t *arena, size_t parameter_count);

/* `schedule` multiplies every rate. A gradient that is not finite changes nothing, and gives false.
 */
bool adam_step(adam_t *self, const adam_group_t *group, size_t group_count, float schedule,
               const float *gradient, float *value);
