/* Random numbers. A (seed, stream) pair fixes the sequence, so give each task its own stream and
 * results do not depend on which thread ran it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t counter;
} rng_t;

/* The SplitMix64 finaliser (Steele, Lea and Flood 2014): a bijection that scrambles every bit. */
static inline uint64_t rng_mix(uint64_t z)
{
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

static inline rng_t rng_stream(uint64_t seed, uint64_t stream)
{
    return (rng_t){rng_mix(rng_mix(seed + 1) + stream)};
}

static inline uint64_t rng_bits(rng_t *self)
{
    self->counter += 0x9e3779b97f4a7c15U;
    return rng_mix(self->counter);
}

/* In (0, 1), both ends excluded. */
static inline double rng_uniform(rng_t *self)
{
    return ((double)(int64_t)(rng_bits(self) >> 12) + 0.5) * 0x1p-52;
}

/* In [0, bound). */
static inline size_t rng_below(rng_t *self, size_t bound)
{
    return (size_t)(rng_uniform(self) * (double)bound);
}

double rng_normal(rng_t *self);
double rng_exponential(rng_t *self);

/* An index drawn in proportion to `weight` [count], which need not sum to 1. */
size_t rng_choose(rng_t *self, const double *weight, size_t count);
