#include "base/rng.h"

#include <math.h>

double rng_exponential(rng_t *self)
{
    return -log(rng_uniform(self));
}

/* Box and Muller's transform. */
double rng_normal(rng_t *self)
{
    double radius = sqrt(2 * rng_exponential(self));
    return radius * cos(2 * M_PI * rng_uniform(self));
}

size_t rng_choose(rng_t *self, const double *weight, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += weight[i];
    double left = total * rng_uniform(self);
    size_t chosen = 0;
    for (size_t i = 0; i < count && left >= 0; i++) {
        if (weight[i] > 0)
            chosen = i;
        left -= weight[i];
    }
    return chosen;
}
