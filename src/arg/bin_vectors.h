/* Vector operations over the time bins, for chain_kernel.c only. */
#pragma once

#include "arg/chain.h"
#include "base/simd.h"

static constexpr int VECTORS = TIME_BINS / SIMD_LANES;

/* Bounds the exponents of the survival and of the no-mutation weight within the range of float. */
static constexpr float MAX_EXPONENT = 40;
static constexpr float MIN_DIVISOR = 1e-20F;

typedef union {
    vf vector[VECTORS];
    bin_values_t values;
} bins_t;

#define FOR_VECTORS(v) for (int v = 0; v < VECTORS; v++) // NOLINT(bugprone-macro-parentheses)

SIMD_INLINE vf load_vector(const float *bin, int v)
{
    return vf_load(bin + (ptrdiff_t)v * SIMD_LANES);
}

SIMD_INLINE void store_vector(float *bin, int v, vf x)
{
    vf_store(bin + (ptrdiff_t)v * SIMD_LANES, x);
}

SIMD_INLINE vf clamp_fraction(vf x)
{
    return vf_min(vf_max(x, (vf){}), vf_splat(1));
}

#define LANES_4(first) (first), (first) + 1, (first) + 2, (first) + 3
#define LANES_8(first) LANES_4(first), LANES_4((first) + 4)
#define LANES_16(first) LANES_8(first), LANES_8((first) + 8)
#define LANES_FROM(first) ISA_EXPAND(LANES, SIMD_LANES)(first)
#define SHIFT_UP(x, count) __builtin_shufflevector((vf){}, x, LANES_FROM(SIMD_LANES - (count)))
#define SHIFT_DOWN(x, count) __builtin_shufflevector(x, (vf){}, LANES_FROM(count))

/* Element b becomes the sum of elements 0 to b. */
SIMD_INLINE bins_t sum_prefixes(bins_t x)
{
    float below = 0;
    FOR_VECTORS (v) {
        vf sum = x.vector[v];
        sum += SHIFT_UP(sum, 1);
        sum += SHIFT_UP(sum, 2);
#if SIMD_LANES >= 8
        sum += SHIFT_UP(sum, 4);
#endif
#if SIMD_LANES >= 16
        sum += SHIFT_UP(sum, 8);
#endif
        x.vector[v] = sum + below;
        below += sum[SIMD_LANES - 1];
    }
    return x;
}

/* Element b becomes the sum of the elements after b. */
SIMD_INLINE bins_t sum_suffixes(bins_t x)
{
    float above = 0;
    for (int v = VECTORS; v-- > 0;) {
        vf sum = x.vector[v];
        sum += SHIFT_DOWN(sum, 1);
        sum += SHIFT_DOWN(sum, 2);
#if SIMD_LANES >= 8
        sum += SHIFT_DOWN(sum, 4);
#endif
#if SIMD_LANES >= 16
        sum += SHIFT_DOWN(sum, 8);
#endif
        x.vector[v] = SHIFT_DOWN(sum, 1) + above;
        above += sum[0];
    }
    return x;
}

/* Element b becomes the sum over b' of x(b') C(min(b, b')). */
SIMD_INLINE bins_t apply_detach_weights(const chain_block_t *block, bins_t x)
{
    bins_t weighted;
    FOR_VECTORS (v)
        weighted.vector[v] = x.vector[v] * load_vector(block->detach_weight.bin, v);
    bins_t sum = sum_prefixes(weighted);
    const bins_t above = sum_suffixes(x);
    FOR_VECTORS (v)
        sum.vector[v] += above.vector[v] * load_vector(block->detach_weight.bin, v);
    return sum;
}

SIMD_INLINE float sum_bins(const float *bin)
{
    vf sum = {};
    FOR_VECTORS (v)
        sum += load_vector(bin, v);
    return vf_sum(sum);
}

/* The fraction of each bin that is older than `age`. */
SIMD_INLINE vf get_fraction_above(const time_grid_t *grid, int v, float age)
{
    const vf top = load_vector(grid->edge + 1, v);
    return clamp_fraction((top - age) / (top - load_vector(grid->edge, v)));
}

/* The new haplotype's branch, for a coalescence in each bin. */
typedef struct {
    bins_t fraction; /* of the bin that is older than the haplotype */
    bins_t time, length;
} new_branch_t;

SIMD_INLINE new_branch_t measure_branch(const partial_arg_t *arg)
{
    const float age = arg->sample_age[arg->haplotype[arg->count]];
    new_branch_t self;
    FOR_VECTORS (v) {
        const vf top = load_vector(arg->grid->edge + 1, v);
        self.fraction.vector[v] = get_fraction_above(arg->grid, v, age);
        self.time.vector[v] =
            top - self.fraction.vector[v] * (top - load_vector(arg->grid->center, v));
        self.length.vector[v] = vf_max(self.time.vector[v] - age, (vf){});
    }
    return self;
}

/* The probability of no recombination, as 1 / (1 + x + x^2/2), and its complement, which keeps its
 * precision at small x. */
SIMD_INLINE void weigh_recombination(vf x, vf *retain, vf *detach)
{
    const vf odds = x + 0.5F * x * x;
    *retain = 1 / (1 + odds);
    *detach = odds * *retain;
}
