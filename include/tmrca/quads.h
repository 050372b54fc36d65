/* Four consecutive floats for each lane, from an offset for each lane. Loading and transposing
 * them is several times faster than a processor's gather. For kernel sources only. */
#pragma once

#include "base/simd.h"

#define QUAD(i, base)                                                                              \
    (base) + (i), (base) + (i) + SIMD_LANES, (base) + (i) + 1, (base) + (i) + 1 + SIMD_LANES
#if SIMD_LANES == 4
#define INTERLEAVE(a, b, i) __builtin_shufflevector(a, b, QUAD(i, 0))
#elif SIMD_LANES == 8
#define INTERLEAVE(a, b, i) __builtin_shufflevector(a, b, QUAD(i, 0), QUAD(i, 4))
#else
#define INTERLEAVE(a, b, i)                                                                        \
    __builtin_shufflevector(a, b, QUAD(i, 0), QUAD(i, 4), QUAD(i, 8), QUAD(i, 12))
#endif
#define JOIN_QUADS(a, b) __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7)

SIMD_INLINE vf_quad load_quad(const float *from)
{
    vf_quad x;
    memcpy(&x, from, sizeof x);
    return x;
}

/* The quads at offset[0], offset[4], ..., side by side. */
SIMD_INLINE vf load_quads(const float *table, const uint32_t *offset)
{
#if SIMD_LANES == 4
    return load_quad(table + offset[0]);
#elif SIMD_LANES == 8
    return JOIN_QUADS(load_quad(table + offset[0]), load_quad(table + offset[4]));
#else
    return __builtin_shufflevector(
        JOIN_QUADS(load_quad(table + offset[0]), load_quad(table + offset[4])),
        JOIN_QUADS(load_quad(table + offset[8]), load_quad(table + offset[12])), 0, 1, 2, 3, 4, 5,
        6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
#endif
}

/* out[k][lane] = table[offset[lane] + k] */
SIMD_INLINE void gather_quads(const float *table, const uint32_t offset[SIMD_LANES], vf out[4])
{
    vf a = load_quads(table, offset), b = load_quads(table, offset + 1);
    vf c = load_quads(table, offset + 2), d = load_quads(table, offset + 3);
    vf near_ac = INTERLEAVE(a, c, 0), near_bd = INTERLEAVE(b, d, 0);
    vf far_ac = INTERLEAVE(a, c, 2), far_bd = INTERLEAVE(b, d, 2);
    out[0] = INTERLEAVE(near_ac, near_bd, 0);
    out[1] = INTERLEAVE(near_ac, near_bd, 2);
    out[2] = INTERLEAVE(far_ac, far_bd, 0);
    out[3] = INTERLEAVE(far_ac, far_bd, 2);
}
