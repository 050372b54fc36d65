#include "roh/kernel.h"

#include "base/simd.h"

static constexpr int PARTS = ROH_STATES / SIMD_LANES;

/* These bounds keep products of windows within the range of a float. */
static constexpr float MAX_LN_RATIO = 20;
static constexpr float MIN_FACTOR = 1e-30F;

SIMD_INLINE vf load_part(const roh_row_t *row, int part)
{
    return vf_load(row->at + part * SIMD_LANES);
}

SIMD_INLINE void store_part(roh_row_t *row, int part, vf value)
{
    vf_store(row->at + part * SIMD_LANES, value);
}

SIMD_INLINE void add_part(roh_row_t *row, int part, vf value)
{
    store_part(row, part, load_part(row, part) + value);
}

/* One part of the product of a row and a matrix. Several sums hide the latency of each. */
SIMD_INLINE vf multiply_part(const roh_row_t *row, const roh_row_t matrix[ROH_STATES], int part)
{
    vf sums[4] = {};
#pragma GCC unroll 16
    for (int k = 0; k < ROH_STATES; k++)
        sums[k % 4] += row->at[k] * load_part(&matrix[k], part);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

SIMD_INLINE vi is_background(int part)
{
    return vi_lanes() + part * SIMD_LANES == ROH_BACKGROUND;
}

static void fill_factors(const roh_hmm_t *hmm, const roh_window_t *window, size_t window_count,
                         roh_cell_t *cell)
{
    for (int p = 0; p < PARTS; p++) {
        const vf rate = load_part(&hmm->rate, p), ln_rate = vf_log(rate);
        const vf decay = -load_part(&hmm->decay, p);
        for (size_t w = 0; w < window_count; w++) {
            vf ln_ratio =
                window[w].count * ln_rate - window[w].exposure * rate - window[w].ln_background;
            vf ratio = vf_exp(vf_min(ln_ratio, vf_splat(MAX_LN_RATIO)));
            vf emission = hmm->outlier_probability + (1 - hmm->outlier_probability) * ratio;
            store_part(&cell[w].emission, p, vf_select(is_background(p), vf_splat(1), emission));
            store_part(&cell[w].stay, p, vf_exp(decay * window[w].morgans));
        }
    }
}

static void sweep_forward(const roh_hmm_t *hmm, size_t window_count, roh_cell_t *cell)
{
    vf forward[PARTS] = {};
    for (size_t w = 0; w < window_count; w++) {
        roh_row_t leaving;
        vf total = {}, entered[PARTS];
        for (int p = 0; p < PARTS; p++)
            store_part(&leaving, p, forward[p] * (1 - load_part(&cell[w].stay, p)));
        for (int p = 0; p < PARTS; p++) {
            vf emission = load_part(&cell[w].emission, p);
            entered[p] = emission * (w == 0 ? load_part(&hmm->start, p)
                                            : multiply_part(&leaving, hmm->jump, p));
            forward[p] = forward[p] * load_part(&cell[w].stay, p) * emission + entered[p];
            total += forward[p];
        }
        const float scale = 1 / vf_sum(total);
        for (int p = 0; p < PARTS; p++) {
            forward[p] *= scale;
            store_part(&cell[w].forward, p, forward[p]);
            store_part(&cell[w].entered, p, entered[p] * scale);
            store_part(&cell[w].emission, p, load_part(&cell[w].emission, p) * scale);
        }
    }
}

static void sweep_backward(const roh_hmm_t *hmm, size_t window_count, roh_cell_t *cell)
{
    vf backward[PARTS];
    for (int p = 0; p < PARTS; p++)
        backward[p] = vf_splat(1);
    for (size_t w = window_count; w-- > 0;) {
        roh_row_t entering;
        for (int p = 0; p < PARTS; p++) {
            store_part(&cell[w].backward, p, backward[p]);
            backward[p] *= load_part(&cell[w].emission, p);
            store_part(&entering, p, backward[p]);
        }

        for (int p = 0; p < PARTS; p++) {
            vf stay = load_part(&cell[w].stay, p);
            backward[p] =
                stay * backward[p] + (1 - stay) * multiply_part(&entering, hmm->jump_into, p);
        }
    }
}

static void sweep(const roh_hmm_t *hmm, const roh_window_t *window, size_t window_count,
                  roh_cell_t *cell)
{
    fill_factors(hmm, window, window_count, cell);
    sweep_forward(hmm, window_count, cell);
    sweep_backward(hmm, window_count, cell);
}

static void sum(const roh_hmm_t *hmm, const roh_window_t *window, const roh_cell_t *cell,
                size_t window_count, roh_sums_t *sums)
{
    *sums = (roh_sums_t){};
    for (size_t w = 0; w < window_count; w++) {
        const float count = window[w].count, exposure = window[w].exposure;
        const float outlier = hmm->outlier_probability * cell[w].emission.at[ROH_BACKGROUND];
        for (int p = 0; p < PARTS; p++) {
            vf posterior = load_part(&cell[w].forward, p) * load_part(&cell[w].backward, p);
            vf weight = posterior * vf_max(1 - outlier / load_part(&cell[w].emission, p), (vf){});

            add_part(&sums->windows, p, posterior);
            add_part(&sums->outliers, p, posterior - weight);
            add_part(&sums->count, p, weight * count);
            add_part(&sums->exposure, p, weight * exposure);
            add_part(&sums->count_squared, p, weight * (count * count));
            add_part(&sums->count_exposure, p, weight * (count * exposure));
            add_part(&sums->exposure_squared, p, weight * (exposure * exposure));
        }
    }
}

SIMD_INLINE vf compute_ln_continuation(const roh_cell_t *cell, int part)
{
    return vf_log(vf_max(load_part(&cell->stay, part) * load_part(&cell->emission, part),
                         vf_splat(MIN_FACTOR)));
}

/* A window lies in a long segment if the min_windows that end with it are unbroken, or else if
 * such an unbroken interval starts a segment, and contains it but does not end with it. The second
 * case is accumulated as differences, since it covers a range of windows. */
static void find_coverage(const roh_cell_t *cell, size_t window_count, size_t min_windows,
                          float *probability)
{
    constexpr float MAX_LN_CONTINUATION = 60;
    memset(probability, 0, window_count * sizeof *probability);
    vf ln_continuation[PARTS] = {};
    for (size_t last = 1; last < window_count; last++) {
        for (int p = 0; p < PARTS; p++)
            ln_continuation[p] += compute_ln_continuation(&cell[last], p);
        if (last + 1 < min_windows)
            continue;
        const size_t first = last + 1 - min_windows;
        vf unbroken = {}, starting = {};
        for (int p = 0; p < PARTS; p++) {
            vf rest = vf_exp(vf_min(ln_continuation[p], vf_splat(MAX_LN_CONTINUATION))) *
                      load_part(&cell[last].backward, p);
            rest = vf_select(is_background(p), (vf){}, rest);
            unbroken += load_part(&cell[first].forward, p) * rest;
            starting += load_part(&cell[first].entered, p) * rest;
            ln_continuation[p] -= compute_ln_continuation(&cell[first + 1], p);
        }
        const float unbroken_sum = vf_sum(unbroken), starting_sum = vf_sum(starting);
        probability[first] += starting_sum;
        probability[last] += unbroken_sum - starting_sum;
        if (last + 1 < window_count)
            probability[last + 1] -= unbroken_sum;
    }
    for (size_t w = 1; w < window_count; w++)
        probability[w] += probability[w - 1];
}

const roh_kernels_t ISA_NAME(roh_kernels) = {sweep, sum, find_coverage};
