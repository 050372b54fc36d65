#include "tmrca/flow_kernel.h"

#include "tmrca/quads.h"

typedef struct {
    vf alpha, beta;
} gamma_t;

SIMD_INLINE gamma_t load_beliefs(const beliefs_t *from, size_t pair)
{
    return (gamma_t){vf_load(from->alpha + pair), vf_load(from->beta + pair)};
}

SIMD_INLINE void store_beliefs(beliefs_t *to, size_t pair, gamma_t g)
{
    vf_store(to->alpha + pair, g.alpha);
    vf_store(to->beta + pair, g.beta);
}

/* ---- looking up a map ---- */

SIMD_INLINE gamma_t blend_beliefs(gamma_t a, gamma_t b, vf fraction)
{
    return (gamma_t){a.alpha + fraction * (b.alpha - a.alpha),
                     a.beta + fraction * (b.beta - a.beta)};
}

/* Interpolates between each lane's grid point and the next along β. */
SIMD_INLINE gamma_t interpolate_beta(const float *table, const uint32_t *offset, vf fraction)
{
    vf entry[4];
    gather_quads(table, offset, entry);
    return blend_beliefs((gamma_t){entry[0], entry[1]}, (gamma_t){entry[2], entry[3]}, fraction);
}

/* The cell of x on an axis of `lines` grid lines, clipped, and the fraction of the way across it.
 */
SIMD_INLINE vi locate_cell(vf x, int lines, vf *fraction)
{
    const vf last = vf_splat(map_float(MAP_ONE + ((lines - 1) << MAP_CELL_BITS) - 1));
    vi bits = (vi)vf_min(vf_max(x, vf_splat(1)), last) - MAP_ONE;
    *fraction = vf_from_int(bits & ((1 << MAP_CELL_BITS) - 1)) * (1.0F / (1 << MAP_CELL_BITS));
    return bits >> MAP_CELL_BITS;
}

/* Lowers the CV, at the same mean, until the entropy is at most the prior's. The least α for that
 * solves (α - 1)² = 2π/e (mean² - 1)(α - 0.355), which has the true form near 1 and far from it. */
SIMD_INLINE gamma_t clip_entropy(gamma_t g)
{
    vf mean = g.alpha / g.beta;
    vf half = vf_max(mean * mean - 1, vf_splat(0)) * 1.1557273F;
    vf alpha = vf_max(g.alpha, 1 + half + vf_sqrt(half * (half + 1.29F)));
    return (gamma_t){alpha, alpha * (g.beta / g.alpha)};
}

/* Moves every pair's belief over the way between `node` and the one before it. The cells are found
 * in a loop of their own, so that they reach the address registers through memory. */
SIMD_INLINE void drift_once(beliefs_t *beliefs, const flow_node_t *node, size_t pair_count)
{
    uint32_t offset[DECODE_PAIRS];
    vf across[DECODE_PAIRS / SIMD_LANES][2];
    for (size_t pair = 0; pair < pair_count; pair += SIMD_LANES) {
        gamma_t g = clip_entropy(load_beliefs(beliefs, pair));
        store_beliefs(beliefs, pair, g);
        vf *fraction = across[pair / SIMD_LANES];
        vi cell = 2 * (locate_cell(g.alpha, MAP_ALPHAS, &fraction[0]) * MAP_BETAS +
                       locate_cell(g.beta, MAP_BETAS, &fraction[1]));
        memcpy(offset + pair, &cell, sizeof cell);
    }
    const float *table = (const float *)node->map;
    for (size_t pair = 0; pair < pair_count; pair += SIMD_LANES) {
        const vf *fraction = across[pair / SIMD_LANES];
        gamma_t move = blend_beliefs(
            interpolate_beta(table, offset + pair, fraction[1]),
            interpolate_beta(table + 2 * MAP_BETAS, offset + pair, fraction[1]), fraction[0]);
        gamma_t g = load_beliefs(beliefs, pair);
        store_beliefs(
            beliefs, pair,
            (gamma_t){g.alpha + node->fraction * move.alpha, g.beta + node->fraction * move.beta});
    }
}

SIMD_INLINE void drift_beliefs(beliefs_t *beliefs, const flow_node_t *node, size_t pair_count)
{
    for (uint32_t k = 0; k < node->repeat_count; k++)
        drift_once(beliefs, node, pair_count);
}

/* ---- the two passes ---- */

/* A difference is true with probability mean / (mean + false_time), and adds that much to α. */
SIMD_INLINE gamma_t observe_node(gamma_t g, const flow_chunk_t *chunk, size_t node, size_t pair)
{
    const flow_data_t *data = &chunk->data[node];
    vf differences = vf_load(data->differences + pair);
    if (chunk->false_time > 0)
        differences *= g.alpha / (g.alpha + chunk->false_time * g.beta);
    return (gamma_t){g.alpha + differences,
                     g.beta + chunk->node[node].exposure * (1 - vf_load(data->uncalled + pair))};
}

static void filter_forward(flow_chunk_t *chunk, beliefs_t *message)
{
    size_t pair_count = chunk->pair_count;
    for (size_t node = 0; node < chunk->node_count; node++) {
        drift_beliefs(message, &chunk->node[node], pair_count);
        for (size_t pair = 0; pair < pair_count; pair += SIMD_LANES) {
            gamma_t g = load_beliefs(message, pair);
            store_beliefs(&chunk->forward[node], pair, g);
            store_beliefs(message, pair, observe_node(g, chunk, node, pair));
        }
    }
}

static void filter_backward(flow_chunk_t *chunk, beliefs_t *message)
{
    size_t pair_count = chunk->pair_count;
    for (size_t node = chunk->node_count; node-- > 0;) {
        for (size_t pair = 0; pair < pair_count; pair += SIMD_LANES) {
            gamma_t g = observe_node(load_beliefs(message, pair), chunk, node, pair);
            store_beliefs(&chunk->backward[node], pair, g);
            store_beliefs(message, pair, g);
        }
        drift_beliefs(message, &chunk->node[node], pair_count);
    }
}

/* ---- what is reported ----
 * Each evaluate_statistic of ln(t/mean) is a function of the CV alone that vanishes with it. These
 * are least-squares polynomials for α ≥ 1, within 2e-4: the coefficients of CV, CV², ... */

static constexpr int TERMS = 5;
static const float QUANTILE[DECODE_QUANTILES][TERMS] = {
    [DECODE_MEDIAN] = {0.00010F, -0.33467F, 0.00612F, -0.04792F, 0.00986F},
    [DECODE_LOWER] = {-1.95560F, -1.03081F, -0.23419F, -0.67695F, 0.22114F},
    [DECODE_UPPER] = {1.95959F, -0.96847F, 0.45782F, -0.18210F, 0.03850F},
};
static const float MEAN[TERMS] = {0.00046F, -0.50610F, 0.02687F, -0.13297F, 0.03451F};
static const float SD[TERMS] = {0.99866F, 0.01789F, 0.17123F, 0.14607F, -0.05125F};

SIMD_INLINE vf evaluate_statistic(const float coefficient[TERMS], vf cv)
{
    vf sum = cv * coefficient[TERMS - 1];
    for (int k = TERMS - 2; k >= 0; k--)
        sum = (sum + coefficient[k]) * cv;
    return sum;
}

typedef struct {
    vf ln_mean, cv;
} shape_t;

SIMD_INLINE shape_t get_shape(gamma_t g, float ln_unit)
{
    vf inverse = 1 / vf_max(g.alpha, vf_splat(1));
    return (shape_t){ln_unit - vf_log(vf_max(g.beta, vf_splat(1)) * inverse), vf_sqrt(inverse)};
}

/* Each filter started from the prior, Gamma(1, 1), which must count once. */
SIMD_INLINE gamma_t combine_beliefs(const flow_chunk_t *chunk, size_t node, size_t pair)
{
    gamma_t a = load_beliefs(&chunk->forward[node], pair),
            b = load_beliefs(&chunk->backward[node], pair);
    return (gamma_t){a.alpha + b.alpha - 1, a.beta + b.beta - 1};
}

static void compute_quantiles(const flow_chunk_t *chunk, float ln_unit, float *value)
{
    float (*out)[DECODE_QUANTILES][DECODE_PAIRS] = (void *)value;
    for (size_t row = 0; row < chunk->row_count; row++) {
        for (size_t pair = 0; pair < chunk->pair_count; pair += SIMD_LANES) {
            shape_t shape = get_shape(combine_beliefs(chunk, chunk->row_node[row], pair), ln_unit);
            for (int q = 0; q < DECODE_QUANTILES; q++)
                vf_store(&out[row][q][pair],
                         shape.ln_mean + evaluate_statistic(QUANTILE[q], shape.cv));
        }
    }
}

static void compute_moments(const flow_chunk_t *chunk, float ln_unit, float *value)
{
    float (*out)[FLOW_MOMENTS][DECODE_PAIRS] = (void *)value;
    for (size_t row = 0; row < chunk->row_count; row++) {
        size_t node = chunk->row_node[row];
        for (size_t pair = 0; pair < chunk->pair_count; pair += SIMD_LANES) {
            shape_t ahead = get_shape(load_beliefs(&chunk->backward[node], pair), ln_unit);
            shape_t full = get_shape(combine_beliefs(chunk, node, pair), ln_unit);
            vf_store(&out[row][FLOW_BACKWARD_MEAN][pair],
                     ahead.ln_mean + evaluate_statistic(MEAN, ahead.cv));
            vf_store(&out[row][FLOW_BACKWARD_SD][pair], evaluate_statistic(SD, ahead.cv));
            vf_store(&out[row][FLOW_MEAN][pair], full.ln_mean + evaluate_statistic(MEAN, full.cv));
            vf_store(&out[row][FLOW_SD][pair], evaluate_statistic(SD, full.cv));
        }
    }
}

const flow_kernels_t ISA_NAME(flow_kernels) = {filter_forward, filter_backward, compute_quantiles,
                                               compute_moments};
