/* The flow field, followed over a ladder of distances at build time.
 *
 * A map gives the change of (α, β) over its distance, on a grid of (α, β). Rungs and grid lines lie
 * where a float's low mantissa bits are zero. So a float's high bits name its cell and its low bits
 * are the fraction of the way across, and the filter takes no logarithm and no exponential. */
#pragma once

#include <stdint.h>
#include <string.h>

static constexpr int MAP_ONE = 0x3f800000; /* the bits of 1.0F, where both axes start */
static constexpr int MAP_CELL_BITS = 21;   /* four cells to an octave */
static constexpr int MAP_ALPHAS = 4 * 12 + 1;
static constexpr int MAP_BETAS = 4 * 18 + 1;

static constexpr int MAP_SHORTEST = 0x3b800000; /* the bits of 2^-8, the first rung */
static constexpr int MAP_RUNG_BITS = 22;        /* two rungs to an octave, up to 1/4 */
static constexpr int MAP_RUNGS = 13;

typedef float flow_map_t[MAP_ALPHAS][MAP_BETAS][2];

extern const flow_map_t flow_maps[MAP_RUNGS];

static inline float map_float(int32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline float map_grid_line(int index)
{
    return map_float(MAP_ONE + (index << MAP_CELL_BITS));
}

/* In units of 1/ρ bases. */
static inline float map_distance(int rung)
{
    return map_float(MAP_SHORTEST + (rung << MAP_RUNG_BITS));
}

/* The first rung that is longer than `distance`, or the last. */
static inline int map_rung(float distance)
{
    int32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    int rung = ((bits - MAP_SHORTEST) >> MAP_RUNG_BITS) + 1;
    return rung < 0 ? 0 : rung < MAP_RUNGS ? rung : MAP_RUNGS - 1;
}
