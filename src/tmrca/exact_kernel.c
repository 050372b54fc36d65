#include "tmrca/exact_kernel.h"

#include "smc/scan_vector.h"
#include "tmrca/quads.h"

#ifndef EXACT_KERNELS_NAME
#define EXACT_KERNELS_NAME exact_kernels
#endif

static const float LEVEL[DECODE_QUANTILES] = {
    [DECODE_MEDIAN] = 0.5F, [DECODE_LOWER] = 0.025F, [DECODE_UPPER] = 0.975F};

/* Rounding can leave a state of no mass slightly negative. */
static constexpr float MIN_MASS = 0x1p-120F;

static constexpr int LAYER_PARTS = STATES / SIMD_LANES;

/* The messages at the two ends of a step, in the basis in which the step is diagonal. */
typedef struct {
    scan_row_t forward[SCAN_LAYER_COUNT], backward[SCAN_LAYER_COUNT];
    const scan_row_t *decay, *basis;
} gap_t;

/* The forward message after `step_count` steps, the last one's site included. */
SIMD_INLINE void get_forward(const exact_chain_t *chain, const exact_pair_t *pair,
                             size_t step_count, scan_row_t *out)
{
    const scan_row_t *row = &pair->rows.forward[step_count * SCAN_LAYER_COUNT];
    bool is_site = step_count > 0 && pair->step[step_count - 1].kind == TRACK_HETEROZYGOUS;
    vector_store(out, is_site ? vector_product(chain->scan.site, row) : vector_load(row));
}

SIMD_INLINE void open_gap(const exact_chain_t *chain, const exact_pair_t *pair, size_t i,
                          gap_t *gap)
{
    const scan_model_t *scan = &chain->scan;
    get_forward(chain, pair, i, gap->forward);
    vector_store(gap->backward, vector_load(&pair->rows.at_site[(i + 1) * SCAN_LAYER_COUNT]));
    gap->decay = scan->decay;
    gap->basis = chain->basis;
    if (pair->step[i].kind != TRACK_UNCALLED_GAP)
        return;
    vector_store(gap->forward, vector_product(scan->to_uncalled, gap->forward));
    vector_store(gap->backward, vector_product(scan->to_uncalled, gap->backward));
    gap->decay = scan->uncalled_decay;
    gap->basis = chain->uncalled_basis;
}

/* The posterior of the time, summed over the layers. */
SIMD_INLINE void compute_posterior(const exact_chain_t *chain, const gap_t *gap, float behind,
                                   float ahead, scan_row_t *out)
{
    scan_row_t forward[SCAN_LAYER_COUNT], backward[SCAN_LAYER_COUNT];
    vector_store(forward, vector_decay(vector_load(gap->forward), gap->decay, behind, 1));
    vector_store(backward, vector_decay(vector_load(gap->backward), gap->decay, ahead, 1));
    state_vector_t left, right;
    vector_two_products(gap->basis, VECTOR_LENGTH, vector_get_floats(forward),
                        vector_get_floats(backward), 1, &left, &right);
    vf mass[LAYER_PARTS] = {};
    EACH_PART (p)
        mass[p % LAYER_PARTS] += left.part[p] * right.part[p];
    float repeat_mass = chain->has_repeat_state ? mass[0][0] : 0;
    mass[0][0] -= repeat_mass;
    for (int p = 0; p < LAYER_PARTS; p++)
        vf_store(out->at + p * SIMD_LANES,
                 vf_max(mass[p] + repeat_mass * vf_load(chain->prior.at + p * SIMD_LANES),
                        vf_splat(MIN_MASS)));
}

static void fill_posteriors(const exact_chain_t *chain, const decode_chunk_t *chunk,
                            exact_pair_t *pair)
{
    const track_step_t *track = pair->track->step;
    for (size_t row = 0, i = 0; row < chunk->row_count;) {
        while (track[i].position < chunk->position[row])
            i++;
        gap_t gap;
        open_gap(chain, pair, i, &gap);
        uint32_t start = i > 0 ? track[i - 1].position : chunk->start, end = track[i].position;
        float per_bp = pair->step[i].distance / (float)(end - start);
        for (; row < chunk->row_count && chunk->position[row] <= end; row++)
            compute_posterior(chain, &gap, per_bp * (float)(chunk->position[row] - start),
                              per_bp * (float)(end - chunk->position[row]), &pair->posterior[row]);
    }
}

/* For SIMD_LANES posteriors at once. A quantile is the lowest edge, plus each state's width times
 * the fraction of that state's mass that lies below the quantile. */
SIMD_INLINE void find_quantiles(const float *ln_edge, const scan_row_t *posterior,
                                vf quantile[DECODE_QUANTILES])
{
    uint32_t offset[SIMD_LANES];
    for (uint32_t lane = 0; lane < SIMD_LANES; lane++)
        offset[lane] = lane * STATES;
    vf mass[STATES], total = {};
    for (int a = 0; a < STATES; a += 4) {
        gather_quads((const float *)posterior + a, offset, mass + a);
        total += (mass[a] + mass[a + 1]) + (mass[a + 2] + mass[a + 3]);
    }
    vf left[DECODE_QUANTILES];
    for (int q = 0; q < DECODE_QUANTILES; q++) {
        left[q] = total * LEVEL[q];
        quantile[q] = vf_splat(ln_edge[0]);
    }
    for (int a = 0; a < STATES; a++) {
        vf width_per_mass = (ln_edge[a + 1] - ln_edge[a]) / mass[a];
        for (int q = 0; q < DECODE_QUANTILES; q++) {
            vf below = vf_min(left[q], mass[a]);
            quantile[q] += below * width_per_mass;
            left[q] -= below;
        }
    }
}

static void compute_quantiles(const exact_chain_t *chain, const decode_chunk_t *chunk,
                              exact_pair_t *pair, float *value, scan_row_t *forward)
{
    fill_posteriors(chain, chunk, pair);
    size_t row_count = chunk->row_count;
    for (size_t first = 0; first < row_count; first += SIMD_LANES) {
        vf quantile[DECODE_QUANTILES];
        find_quantiles(chain->ln_edge, pair->posterior + first, quantile);
        for (size_t lane = 0; lane < SIMD_LANES && first + lane < row_count; lane++)
            for (int q = 0; q < DECODE_QUANTILES; q++, value += DECODE_PAIRS)
                *value = quantile[q][lane];
    }
    get_forward(chain, pair, pair->track->step_count, forward);
}

static void change_basis(const exact_chain_t *from, const exact_chain_t *to, scan_row_t *message)
{
    state_vector_t state = vector_product(from->basis, message);
    for (size_t j = 0; j < VECTOR_LENGTH; j++) {
        state_vector_t eigenvector = vector_load(&to->basis[j * SCAN_LAYER_COUNT]);
        vf sum = {};
        EACH_PART (p)
            sum += eigenvector.part[p] * state.part[p];
        message[j / STATES].at[j % STATES] = vf_sum(sum);
    }
}

const exact_kernels_t ISA_NAME(EXACT_KERNELS_NAME) = {compute_quantiles, change_basis};
