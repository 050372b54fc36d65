/* A vector over the chain's states, held in registers. For kernel sources only. */
#pragma once

#include "base/simd.h"
#include "smc/scan.h"

/* A vector is stored as one scan_row_t for each layer of the chain. */
#ifndef SCAN_LAYER_COUNT
#define SCAN_LAYER_COUNT 1
#endif

static constexpr int VECTOR_LENGTH = SCAN_LAYER_COUNT * STATES;
static constexpr int PARTS = VECTOR_LENGTH / SIMD_LANES;

typedef struct {
    vf part[PARTS];
} state_vector_t;

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare
#define EACH_PART(p) _Pragma("GCC unroll 16") for (int p = 0; p < PARTS; p++)

SIMD_INLINE const float *vector_get_floats(const scan_row_t *row)
{
    return (const float *)row;
}

SIMD_INLINE state_vector_t vector_load(const scan_row_t *row)
{
    state_vector_t x;
    EACH_PART (p)
        x.part[p] = vf_load(vector_get_floats(row) + p * SIMD_LANES);
    return x;
}

SIMD_INLINE void vector_store(scan_row_t *row, state_vector_t x)
{
    EACH_PART (p)
        vf_store((float *)row + p * SIMD_LANES, x.part[p]);
}

/* x∘2^(decay distance), times `scale`. */
SIMD_INLINE state_vector_t vector_decay(state_vector_t x, const scan_row_t *decay, float distance,
                                        float scale)
{
    EACH_PART (p)
        x.part[p] *= vf_exp2(vf_load(vector_get_floats(decay) + p * SIMD_LANES) * distance) * scale;
    return x;
}

/* Σ_j x[j stride] row[j] and Σ_j y[j stride] row[j], over an even `count` of rows. Two products
 * share each load, and give the eight independent sums that keep both multipliers busy. */
SIMD_INLINE void vector_two_products(const scan_row_t *row, size_t count, const float *x,
                                     const float *y, size_t stride, state_vector_t *from_x,
                                     state_vector_t *from_y)
{
    constexpr int TILE = PARTS < 4 ? PARTS : 4;
    constexpr int WAYS = 4 / TILE;
#pragma GCC unroll 4
    for (int first = 0; first < PARTS; first += TILE) {
        vf sum_x[4] = {}, sum_y[4] = {};
#pragma GCC unroll 4
        for (size_t j = 0; j < count; j += WAYS) {
#pragma GCC unroll 4
            for (int s = 0; s < 4; s++) {
                size_t k = j + s / TILE;
                vf entry = vf_load(vector_get_floats(row) + k * VECTOR_LENGTH +
                                   (first + s % TILE) * SIMD_LANES);
                sum_x[s] += entry * x[k * stride];
                sum_y[s] += entry * y[k * stride];
            }
        }
#pragma GCC unroll 4
        for (int s = 0; s < TILE; s++) {
            from_x->part[first + s] = WAYS == 1 ? sum_x[s] : sum_x[s] + sum_x[(s + TILE) % 4];
            from_y->part[first + s] = WAYS == 1 ? sum_y[s] : sum_y[s] + sum_y[(s + TILE) % 4];
        }
    }
}

/* Σ_j x[j] matrix[j] */
SIMD_INLINE state_vector_t vector_product(const scan_row_t *matrix, const scan_row_t *x)
{
    state_vector_t sum = {};
    for (int j = 0; j < VECTOR_LENGTH; j++)
        EACH_PART (p)
            sum.part[p] += vf_load(vector_get_floats(matrix) + j * VECTOR_LENGTH + p * SIMD_LANES) *
                           vector_get_floats(x)[j];
    return sum;
}
