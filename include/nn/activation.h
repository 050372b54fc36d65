/* Activations and noise on vectors, for kernel sources only. */
#pragma once

#include "base/simd.h"

SIMD_INLINE vf vf_sigmoid(vf x)
{
    return 1 / (1 + vf_exp(vf_min(-x, vf_splat(80))));
}

/* ln(1 + e^x) */
SIMD_INLINE vf vf_softplus(vf x)
{
    return vf_max(x, (vf){}) + vf_log(1 + vf_exp(-vf_abs(x)));
}

/* GELU in its tanh form (Hendrycks and Gimpel 2016) is x·gate, gate = sigmoid(ax + bx³). */
#define GELU_LINEAR 1.5957691F
#define GELU_CUBIC 0.0713548F

/* The odds against the gate. */
SIMD_INLINE vf vf_gelu_odds(vf x)
{
    const float to_base_2 = -1.44269504F;
    vf power = x * (x * x * (GELU_CUBIC * to_base_2) + GELU_LINEAR * to_base_2);
    return vf_exp2(vf_min(power, vf_splat(120)));
}

SIMD_INLINE vf vf_gelu_gate(vf x)
{
    return 1 / (1 + vf_gelu_odds(x));
}

SIMD_INLINE vf vf_gelu_slope(vf x, vf gate)
{
    return gate + x * gate * (1 - gate) * (x * x * (3 * GELU_CUBIC) + GELU_LINEAR);
}

/* 23 random bits for each counter, by two rounds of multiply and xor-shift. Being a function of
 * the counter, noise can be made again in a backward pass and need not be stored. */
SIMD_INLINE vi vi_noise(uint64_t seed, vi counter)
{
    vu x = ((vu)counter + (uint32_t)seed) * 0x9e3779b1U;
    x = (x ^ (x >> 15) ^ (uint32_t)(seed >> 32)) * 0x85ebca6bU;
    x = (x ^ (x >> 13)) * 0xc2b2ae35U;
    return (vi)(x >> 9);
}

/* In (0, 1), both ends excluded. */
SIMD_INLINE vf vf_uniform(uint64_t seed, vi counter)
{
    return (vf_from_int(vi_noise(seed, counter)) + 0.5F) * 0x1p-23F;
}

/* 0 with probability `rate`, and otherwise 1/(1 - rate). */
SIMD_INLINE vf vf_dropout(float rate, uint64_t seed, vi counter)
{
    vi retained = vi_noise(seed, counter) >= (int32_t)(rate * 0x1p23F);
    return (vf)(retained & (vi)vf_splat(1 / (1 - rate)));
}
