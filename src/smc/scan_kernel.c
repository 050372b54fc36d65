#include <math.h>

#include "base/memory.h"
#include "smc/scan_vector.h"

#ifndef SCAN_KERNELS_NAME
#define SCAN_KERNELS_NAME scan_kernels
#endif

/* The sites whose outer products are summed at once, within the L1 cache. */
static constexpr int CHUNK_SITES = 96 / SCAN_LAYER_COUNT;

SIMD_INLINE float make_power_of_two(int exponent)
{
    uint32_t bits = (uint32_t)(exponent < -126 ? 1 : exponent > 127 ? 254 : exponent + 127) << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* Message `index` of an array of them. */
SIMD_INLINE scan_row_t *get_message(scan_row_t *rows, size_t index)
{
    return rows + index * SCAN_LAYER_COUNT;
}

/* The binary exponent of Σ|row|. Scaling by a power of two is exact, and needs no logarithm. */
SIMD_INLINE int compute_exponent(const scan_row_t *row)
{
    state_vector_t x = vector_load(row);
    vf sum = vf_abs(x.part[0]);
    for (int p = 1; p < PARTS; p++)
        sum += vf_abs(x.part[p]);
    float total = vf_sum(sum);
    uint32_t bits;
    memcpy(&bits, &total, sizeof bits);
    return (int)(bits >> 23) - 127;
}

SIMD_INLINE state_vector_t scale_vector(state_vector_t x, float factor)
{
    EACH_PART (p)
        x.part[p] *= factor;
    return x;
}

static bool has_site(const scan_step_t *step, size_t index)
{
    return index > 0 && step[index - 1].kind == TRACK_HETEROZYGOUS;
}

/* e^{Qd} is diagonal in the eigenbasis of Q. */
static void cross_uncalled_gap(const scan_model_t *model, float distance, scan_row_t *row)
{
    state_vector_t inside = vector_product(model->to_uncalled, row);
    vector_store(row, vector_decay(inside, model->uncalled_decay, distance, 1));
    vector_store(row, vector_product(model->from_uncalled, row));
}

/* Stores each step's decay in the two messages that need it, and returns the called length. Here
 * the exponentials are independent; inside the recursion they would lengthen its critical path. */
static double precompute_decays(const scan_model_t *model, const scan_step_t *step,
                                size_t step_count, scan_rows_t *rows)
{
    scan_row_t *forward = rows->forward, *backward = rows->backward;
    state_vector_t rate = vector_load(model->decay);
    double called = 0;
    for (size_t i = 0; i < step_count; i++) {
        float distance = step[i].kind == TRACK_UNCALLED_GAP ? 0 : step[i].distance;
        state_vector_t decay;
        EACH_PART (p)
            decay.part[p] = vf_exp2(rate.part[p] * distance);
        vector_store(get_message(forward, i + 1), decay);
        vector_store(get_message(backward, i), decay);
        called += distance;
    }
    return called;
}

/* Propagates x along a step into `row`, which contains the step's decay. The exponent comes from
 * the previous message, so that computing it is off the critical path. */
SIMD_INLINE void advance_message(const scan_model_t *model, const scan_step_t *step,
                                 state_vector_t x, int exponent, scan_row_t *row)
{
    state_vector_t decay = vector_load(row);
    float scale = make_power_of_two(-exponent);
    EACH_PART (p)
        x.part[p] *= decay.part[p] * scale;
    vector_store(row, x);
    if (__builtin_expect(step->kind == TRACK_UNCALLED_GAP, 0))
        cross_uncalled_gap(model, step->distance, row);
}

/* The forward message at `index`, with its site applied. */
SIMD_INLINE state_vector_t apply_site(const scan_model_t *model, const scan_step_t *step,
                                      const scan_rows_t *rows, size_t index)
{
    const scan_row_t *row = get_message(rows->forward, index);
    return has_site(step, index) ? vector_product(model->site, row) : vector_load(row);
}

/* The likelihood, without its powers of two and the top eigenvalue's factor. */
static double compute_scaled_likelihood(const scan_model_t *model, const scan_rows_t *rows)
{
    const float *start = vector_get_floats(model->start);
    const float *backward = vector_get_floats(rows->backward);
    double sum = 0;
    for (int j = 0; j < VECTOR_LENGTH; j++)
        sum += (double)start[j] * backward[j];
    return sum;
}

/* The two passes are interleaved from opposite ends, since each alone is bound by latency. */
static double sweep_sequence(const scan_model_t *model, const scan_step_t *step, size_t step_count,
                             const scan_row_t *first, const scan_row_t *last, scan_rows_t *rows)
{
    scan_row_t *forward = rows->forward, *backward = rows->backward;
    int *forward_exponent = rows->forward_exponent, *backward_exponent = rows->backward_exponent;
    vector_store(forward, vector_load(first));
    vector_store(get_message(backward, step_count), vector_load(last));
    forward_exponent[0] = backward_exponent[step_count] = 0;
    double called = precompute_decays(model, step, step_count, rows);
    for (size_t left = 0, right = step_count; left < step_count; left++, right--) {
        const scan_row_t *left_row = get_message(forward, left);
        const scan_row_t *right_row = get_message(backward, right);
        int left_exponent = compute_exponent(left_row),
            right_exponent = compute_exponent(right_row);
        state_vector_t from_left, from_right;
        vector_two_products(model->site, VECTOR_LENGTH, vector_get_floats(left_row),
                            vector_get_floats(right_row), 1, &from_left, &from_right);
        if (__builtin_expect(!has_site(step, left), 0))
            from_left = vector_load(left_row);
        if (__builtin_expect(!has_site(step, right), 0))
            from_right = vector_load(right_row);
        vector_store(get_message(rows->at_site, right), from_right);
        forward_exponent[left + 1] = forward_exponent[left] + left_exponent;
        backward_exponent[right - 1] = backward_exponent[right] + right_exponent;
        advance_message(model, &step[left], from_left, left_exponent,
                        get_message(forward, left + 1));
        advance_message(model, &step[right - 1], from_right, right_exponent,
                        get_message(backward, right - 1));
    }
    return log(compute_scaled_likelihood(model, rows)) + M_LN2 * backward_exponent[0] +
           model->top_eigenvalue * called;
}

/* The factor that makes the product of the two messages at `index` 1. */
SIMD_INLINE float compute_normalizer(const scan_rows_t *rows, size_t index,
                                     float inverse_likelihood)
{
    return inverse_likelihood *
           make_power_of_two(rows->forward_exponent[index] + rows->backward_exponent[index] -
                             rows->backward_exponent[0]);
}

SIMD_INLINE void add_vector(double *sum, state_vector_t x)
{
    scan_row_t row[SCAN_LAYER_COUNT];
    vector_store(row, x);
    for (int j = 0; j < VECTOR_LENGTH; j++)
        sum[j] += vector_get_floats(row)[j];
}

/* sum += Σ_r left[r] right[r]ᵀ, over an even `count` of messages. */
static void add_outer_products(double *sum, const scan_row_t *left, const scan_row_t *right,
                               size_t count)
{
    const float *column = vector_get_floats(left);
    for (size_t i = 0; i < VECTOR_LENGTH; i += 2) {
        state_vector_t first, second;
        vector_two_products(right, count, column + i, column + i + 1, VECTOR_LENGTH, &first,
                            &second);
        add_vector(sum + i * VECTOR_LENGTH, first);
        add_vector(sum + (i + 1) * VECTOR_LENGTH, second);
    }
}

/* Adds the uncalled gap that ends at message `index`. */
static void add_uncalled_gap(const scan_model_t *model, const scan_step_t *step,
                             const scan_rows_t *rows, size_t index, float inverse_likelihood,
                             scan_sums_t *sums)
{
    scan_row_t left[2 * SCAN_LAYER_COUNT], right[2 * SCAN_LAYER_COUNT];
    vector_store(left, scale_vector(vector_load(get_message(rows->forward, index)),
                                    compute_normalizer(rows, index, inverse_likelihood)));
    vector_store(get_message(left, 1),
                 scale_vector(apply_site(model, step, rows, index - 1),
                              -compute_normalizer(rows, index - 1, inverse_likelihood)));
    vector_store(right, vector_load(get_message(rows->at_site, index)));
    vector_store(get_message(right, 1), vector_load(get_message(rows->backward, index - 1)));
    add_outer_products(sums->uncalled_gap, left, right, 2);

    state_vector_t from_left, from_right;
    vector_two_products(model->to_uncalled, VECTOR_LENGTH, vector_get_floats(left),
                        vector_get_floats(right), 1, &from_left, &from_right);
    EACH_PART (p)
        from_left.part[p] *= from_right.part[p] * step[index - 1].distance;
    add_vector(sums->uncalled_distance, from_left);
    sums->uncalled_gap_count++;
}

static void flush_queue(scan_queue_t *queue, scan_sums_t *sums)
{
    if (queue->count % 2 != 0) {
        vector_store(get_message(queue->forward, queue->count), (state_vector_t){});
        vector_store(get_message(queue->backward, queue->count++), (state_vector_t){});
    }
    if (queue->count > 0)
        add_outer_products(sums->site, queue->forward, queue->backward, queue->count);
    queue->count = 0;
}

/* Adds the steps that end at the `count` messages from `first`. With a `queue`, which must have
 * capacity for them, their sites go there. */
SIMD_INLINE void add_chunk(const scan_model_t *model, const scan_step_t *step,
                           const scan_rows_t *rows, size_t first, size_t count,
                           float inverse_likelihood, scan_queue_t *queue, scan_sums_t *sums)
{
    scan_row_t weighted[(CHUNK_SITES + 1) * SCAN_LAYER_COUNT];
    vector_store(weighted, (state_vector_t){}); /* pads an odd count */
    state_vector_t gap = {};
    for (size_t i = 0, index = first; i < count; i++, index++) {
        scan_step_t last = step[index - 1];
        if (__builtin_expect(last.kind == TRACK_UNCALLED_GAP, 0)) {
            add_uncalled_gap(model, step, rows, index, inverse_likelihood, sums);
            last.distance = 0;
        }
        state_vector_t forward = scale_vector(vector_load(get_message(rows->forward, index)),
                                              compute_normalizer(rows, index, inverse_likelihood));
        state_vector_t backward = vector_load(get_message(rows->at_site, index));
        EACH_PART (p)
            gap.part[p] += forward.part[p] * backward.part[p] * last.distance;
        if (queue != nullptr) {
            vector_store(get_message(queue->forward, queue->count), forward);
            vector_store(get_message(queue->backward, queue->count),
                         vector_load(get_message(rows->backward, index)));
            queue->count += last.kind == TRACK_HETEROZYGOUS;
            continue;
        }
        vector_store(get_message(weighted, i + 1), forward);
        if (__builtin_expect(last.kind != TRACK_HETEROZYGOUS, 0))
            vector_store(get_message(weighted, i + 1), (state_vector_t){});
    }
    size_t padding = count % 2;
    if (queue == nullptr)
        add_outer_products(sums->site, get_message(weighted, 1 - padding),
                           get_message(rows->backward, first - padding), count + padding);
    add_vector(sums->gap, gap);
}

SIMD_INLINE void add_sequence(const scan_model_t *model, const scan_step_t *step, size_t step_count,
                              scan_rows_t *rows, scan_queue_t *queue, scan_sums_t *sums)
{
    sums->ln_likelihood +=
        sweep_sequence(model, step, step_count, model->start, model->start, rows);
    float inverse_likelihood = (float)(1 / compute_scaled_likelihood(model, rows));
    for (size_t done = 0; done < step_count; done += CHUNK_SITES)
        add_chunk(model, step, rows, done + 1, min_size(CHUNK_SITES, step_count - done),
                  inverse_likelihood, queue, sums);
    add_vector(sums->ends, scale_vector(vector_load(rows->backward), inverse_likelihood));
    add_vector(sums->ends, scale_vector(apply_site(model, step, rows, step_count),
                                        compute_normalizer(rows, step_count, inverse_likelihood)));
}

static void accumulate_sequence(const scan_model_t *model, const scan_step_t *step,
                                size_t step_count, scan_rows_t *rows, scan_sums_t *sums)
{
    add_sequence(model, step, step_count, rows, nullptr, sums);
}

static void enqueue_sequence(const scan_model_t *model, const scan_step_t *step, size_t step_count,
                             scan_rows_t *rows, scan_queue_t *queue, scan_sums_t *sums)
{
    if (queue->count + step_count > SCAN_QUEUE_ROWS / SCAN_LAYER_COUNT)
        flush_queue(queue, sums);
    add_sequence(model, step, step_count, rows, queue, sums);
}

const scan_kernels_t ISA_NAME(SCAN_KERNELS_NAME) = {sweep_sequence, accumulate_sequence,
                                                    enqueue_sequence, flush_queue};
