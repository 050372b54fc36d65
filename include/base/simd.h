/* Vectors of SIMD_LANES floats, for kernel sources only. The build sets the width for each
 * instruction set; operators work lane by lane, and a * b + c fuses where the processor can. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/isa.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef float vf __attribute__((vector_size(4 * SIMD_LANES)));
typedef int32_t vi __attribute__((vector_size(4 * SIMD_LANES))); /* comparisons give 0 or -1 */
typedef uint32_t vu __attribute__((vector_size(4 * SIMD_LANES)));

#define SIMD_INLINE static inline __attribute__((always_inline, unused))

/* SIMD_X86(min) is the native instruction at this width, where there is one. */
#if SIMD_LANES == 16 && defined(__AVX512F__)
#define SIMD_X86(op) _mm512_##op##_ps
#elif SIMD_LANES == 8 && defined(__AVX__)
#define SIMD_X86(op) _mm256_##op##_ps
#elif SIMD_LANES == 4 && defined(__x86_64__)
#define SIMD_X86(op) _mm_##op##_ps
#endif

SIMD_INLINE vf vf_splat(float x)
{
    return x - (vf){};
}

/* Loads and stores need no alignment. */
SIMD_INLINE vf vf_load(const float *from)
{
    vf x;
    memcpy(&x, from, sizeof x);
    return x;
}

SIMD_INLINE void vf_store(float *to, vf x)
{
    memcpy(to, &x, sizeof x);
}

/* 0, 1, 2, ... */
SIMD_INLINE vi vi_lanes(void)
{
    vi x = {};
    for (int lane = 0; lane < SIMD_LANES; lane++)
        x[lane] = lane;
    return x;
}

SIMD_INLINE vf vf_from_int(vi x)
{
    return __builtin_convertvector(x, vf);
}

/* Toward zero. */
SIMD_INLINE vi vi_from_float(vf x)
{
    return __builtin_convertvector(x, vi);
}

SIMD_INLINE vf vf_select(vi mask, vf yes, vf no)
{
    return (vf)((mask & (vi)yes) | (~mask & (vi)no));
}

SIMD_INLINE vf vf_abs(vf x)
{
    return (vf)((vi)x & INT32_MAX);
}

/* Both give `b` where either is NaN. */
SIMD_INLINE vf vf_min(vf a, vf b)
{
#ifdef SIMD_X86
    return SIMD_X86(min)(a, b);
#else
    return vf_select(a < b, a, b);
#endif
}

SIMD_INLINE vf vf_max(vf a, vf b)
{
#ifdef SIMD_X86
    return SIMD_X86(max)(a, b);
#else
    return vf_select(a > b, a, b);
#endif
}

SIMD_INLINE vf vf_sqrt(vf x)
{
#ifdef SIMD_X86
    return SIMD_X86(sqrt)(x);
#else
    for (int lane = 0; lane < SIMD_LANES; lane++)
        x[lane] = __builtin_sqrtf(x[lane]);
    return x;
#endif
}

/* The sum, and the largest, across lanes. */
typedef float vf_quad __attribute__((vector_size(16)));

SIMD_INLINE float vf_sum(vf x)
{
    union {
        vf whole;
        vf_quad quad[SIMD_LANES / 4];
    } parts = {x};
    vf_quad sum = parts.quad[0];
    for (int i = 1; i < SIMD_LANES / 4; i++)
        sum += parts.quad[i];
    sum += __builtin_shufflevector(sum, sum, 2, 3, 0, 1);
    return sum[0] + sum[1];
}

SIMD_INLINE float vf_largest(vf x)
{
    float largest = x[0];
    for (int lane = 1; lane < SIMD_LANES; lane++)
        largest = x[lane] > largest ? x[lane] : largest;
    return largest;
}

/* 2^x within 2e-7 of itself, for x below 128; 0 for x up to -127. These functions are inline
 * because a call to a vector library would spill a kernel's accumulators. */
SIMD_INLINE vf vf_exp2(vf x)
{
    const float rounder = 0x1.8p23F + 127; /* adding it leaves round(x) + 127 in the low bits */
    x = vf_max(x, vf_splat(-127));
    vf shifted = x + rounder;
    vf f = x - (shifted - rounder);
    vf p = f * 1.326472e-3F + 9.671513e-3F;
    p = p * f + 5.550734e-2F;
    p = p * f + 2.4022242e-1F;
    p = p * f + 6.9314698e-1F;
    return (p * f + 1) * (vf)((vu)shifted << 23);
}

SIMD_INLINE vf vf_exp(vf x)
{
    return vf_exp2(x * 1.44269504F);
}

/* ln x for positive normal x, as e ln 2 + 2 atanh((m - 1)/(m + 1)) with m within √2 of 1. */
SIMD_INLINE vf vf_log(vf x)
{
    const int32_t root_half = 0x3f3504f3;
    vi exponent = ((vi)x - root_half) >> 23;
    vf m = (vf)((vu)x - ((vu)exponent << 23));
    vf s = (m - 1) / (m + 1);
    vf q = s * s;
    vf series = ((q * 0.2987F + 0.39977F) * q + 0.6666677F) * q + 2;
    return vf_from_int(exponent) * 0.69314718F + s * series;
}
