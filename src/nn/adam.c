#include "nn/adam.h"

#include <cblas.h>
#include <math.h>

static constexpr float MEAN_DECAY = 0.9F;
static constexpr float SQUARE_DECAY = 0.99F;
static constexpr float EPSILON = 1e-8F;

adam_t adam_make(arena_t *arena, size_t parameter_count)
{
    return (adam_t){.mean = arena_array(arena, float, parameter_count),
                    .square = arena_array(arena, float, parameter_count)};
}

static double compute_group_norm(const adam_group_t *group, const float *gradient)
{
    const float *group_gradient = gradient + group->first;
    return sqrt(cblas_dsdot((int)group->count, group_gradient, 1, group_gradient, 1));
}

static void step_group(adam_t *self, const adam_group_t *group, float schedule,
                       const float *gradient, float *restrict value)
{
    const float clipping = (float)fmin(1, group->clip / compute_group_norm(group, gradient));
    const float rate = schedule * group->rate / (1 - powf(MEAN_DECAY, (float)self->steps));
    const float bias_correction = 1 / (1 - powf(SQUARE_DECAY, (float)self->steps));
    float *restrict mean = self->mean, *restrict square = self->square;
    for (size_t k = group->first; k < group->first + group->count; k++) {
        float g = clipping * gradient[k];
        mean[k] = MEAN_DECAY * mean[k] + (1 - MEAN_DECAY) * g;
        square[k] = SQUARE_DECAY * square[k] + (1 - SQUARE_DECAY) * g * g;
        value[k] += rate * mean[k] / (sqrtf(bias_correction * square[k]) + EPSILON);
    }
}

bool adam_step(adam_t *self, const adam_group_t *group, size_t group_count, float schedule,
               const float *gradient, float *value)
{
    for (size_t g = 0; g < group_count; g++)
        if (!isfinite(compute_group_norm(&group[g], gradient)))
            return false;
    self->steps++;
    for (size_t g = 0; g < group_count; g++)
        step_group(self, &group[g], schedule, gradient, value);
    return true;
}
