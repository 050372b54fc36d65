/* One head of one sequence at a time, and within it a block of queries, one to a lane, against the
 * keys in their reach. The softmax then runs down the lanes with no sums across them. The backward
 * pass makes the weights again, which costs less than keeping them. */
#include <math.h>

#include "kernels.h"
#include "nn/activation.h"

static constexpr int PRODUCT_ROWS =
    8; /* accumulators in product(): enough to hide the latency of a multiply-add */
static constexpr int ROWS_AHEAD = 16; /* that copy_rows() prefetches */
static constexpr int PAD = SIMD_LANES > PRODUCT_ROWS ? SIMD_LANES : PRODUCT_ROWS;

/* A block's fraction of the queries or of their gradient, both ways round. */
typedef struct {
    float *by_item;    /* [SIMD_LANES][padded] */
    float *by_channel; /* [padded][SIMD_LANES] */
} block_t;

typedef struct {
    size_t channels, padded; /* the head's width, and that rounded up */
    size_t length;
    attention_reach_t reach;
    float scale, dropout;
    uint64_t seed;

    float *key, *value, *d_key, *d_value; /* [length + PRODUCT_ROWS][padded] */
    float *weight, *d_weight, *retained;  /* [span][SIMD_LANES]; `retained` is after dropout */
    block_t query, d_output;
    float *result; /* [padded][SIMD_LANES] */

    size_t first_query, query_count;
    size_t first_key, span; /* the keys in the block's reach; a multiple of PRODUCT_ROWS */
} head_t;

static size_t round_up(size_t count, size_t unit)
{
    return divide_up(count, unit) * unit;
}

/* Enough for any instruction set. */
static size_t count_scratch_floats(const attention_t *self, size_t longest)
{
    size_t padded = round_up(self->norm.width / self->heads, ISA_MAX_LANES);
    size_t items = longest + PRODUCT_ROWS;
    return 4 * items * padded + (3 * items + 5 * padded) * ISA_MAX_LANES;
}

static float *allocate_scratch(float **scratch, size_t count)
{
    *scratch += count;
    return *scratch - count;
}

static head_t make_head(const attention_t *self, const pass_t *pass, float *scratch, size_t length)
{
    head_t head = {.channels = self->norm.width / self->heads, .length = length};
    head.padded = round_up(head.channels, PAD);
    head.scale = 1 / sqrtf((float)head.channels);
    head.dropout = pass->dropout;
    float *const start = scratch;
    float **tables[] = {&head.key, &head.value, &head.d_key, &head.d_value};
    for (size_t k = 0; k < COUNT_OF(tables); k++)
        *tables[k] = allocate_scratch(&scratch, (length + PRODUCT_ROWS) * head.padded);
    float **weights[] = {&head.weight, &head.d_weight, &head.retained};
    for (size_t k = 0; k < COUNT_OF(weights); k++)
        *weights[k] = allocate_scratch(&scratch, (length + PRODUCT_ROWS) * SIMD_LANES);
    float **blocks[] = {&head.query.by_item, &head.query.by_channel, &head.d_output.by_item,
                        &head.d_output.by_channel, &head.result};
    for (size_t k = 0; k < COUNT_OF(blocks); k++)
        *blocks[k] = allocate_scratch(&scratch, head.padded * SIMD_LANES);
    memset(start, 0, (size_t)(scratch - start) * sizeof(float)); /* padding must read as zero */
    if (head.dropout == 0)
        head.retained = head.weight;
    return head;
}

/* c[r] = Σ_k a[r·a_row + k·a_depth] b[k] (plus c[r], if `add`), where a holds scalars, and b and c
 * vectors `step` floats apart. These products are too small for a BLAS call to pay. */
SIMD_INLINE void product(size_t rows, size_t depth, const float *a, size_t a_row, size_t a_depth,
                         const float *b, float *c, size_t step, bool add)
{
    for (size_t first = 0; first < rows; first += PRODUCT_ROWS) {
        vf sum[PRODUCT_ROWS];
        for (size_t r = 0; r < PRODUCT_ROWS; r++)
            sum[r] = add ? vf_load(c + (first + r) * step) : (vf){};
        for (size_t k = 0; k < depth; k++) {
            vf factor = vf_load(b + k * step);
            for (size_t r = 0; r < PRODUCT_ROWS; r++)
                sum[r] += a[(first + r) * a_row + k * a_depth] * factor;
        }
        for (size_t r = 0; r < PRODUCT_ROWS; r++)
            vf_store(c + (first + r) * step, sum[r]);
    }
}

/* Rows of one sequence lie too far apart for the processor to foresee them. */
static void prefetch_next_block(const head_t *head, const float *rows, size_t step)
{
    const size_t next = head->first_query + SIMD_LANES;
    for (size_t row = next; row < min_size(next + SIMD_LANES, head->length); row++)
        __builtin_prefetch(rows + row * step);
}

/* out[key][query] = table[key]·block[query] */
static void score_keys(const head_t *head, const float *table, const block_t *block, float *out)
{
    product(head->span, head->channels, table + head->first_key * head->padded, head->padded, 1,
            block->by_channel, out, SIMD_LANES, false);
}

/* out[query] = scale Σ_key weight[key][query] table[key]; `step` separates the rows of `out`. */
static void mix_keys(const head_t *head, const float *table, const float *weight, float scale,
                     float *out, size_t step)
{
    product(round_up(head->channels, PRODUCT_ROWS), head->span,
            table + head->first_key * head->padded, 1, head->padded, weight, head->result,
            SIMD_LANES, false);
    prefetch_next_block(head, out, step);
    out += head->first_query * step;
    for (size_t q = 0; q < head->query_count; q++)
        for (size_t c = 0; c < head->channels; c++)
            out[q * step + c] = scale * head->result[c * SIMD_LANES + q];
}

/* table[key] += Σ_query weight[key][query] block[query] */
static void scatter_to_keys(const head_t *head, const float *weight, const block_t *block,
                            float *table)
{
    for (size_t c = 0; c < head->padded; c += SIMD_LANES)
        product(head->span, SIMD_LANES, weight, SIMD_LANES, 1, block->by_item + c,
                table + head->first_key * head->padded + c, head->padded, true);
}

static void copy_rows(size_t rows, size_t width, float scale, const float *from, size_t from_step,
                      float *to, size_t to_step)
{
    size_t whole = width - width % SIMD_LANES;
    for (size_t r = 0; r < rows; r++, from += from_step, to += to_step) {
        if (r + ROWS_AHEAD < rows) {
            __builtin_prefetch(from + ROWS_AHEAD * from_step);
            __builtin_prefetch(to + ROWS_AHEAD * to_step);
        }
        for (size_t c = 0; c < whole; c += SIMD_LANES)
            vf_store(to + c, scale * vf_load(from + c));
        for (size_t c = whole; c < width; c++)
            to[c] = scale * from[c];
    }
}

static void load_block(const head_t *head, const float *from, size_t step, float scale,
                       const block_t *block)
{
    prefetch_next_block(head, from, step);
    const size_t padded = head->padded, used = head->query_count;
    copy_rows(used, head->channels, scale, from + head->first_query * step, step, block->by_item,
              padded);
    if (used < SIMD_LANES)
        memset(block->by_item + used * padded, 0, (SIMD_LANES - used) * padded * sizeof(float));
    for (size_t c = 0; c < head->channels; c++)
        for (size_t q = 0; q < SIMD_LANES; q++)
            block->by_channel[c * SIMD_LANES + q] = block->by_item[q * padded + c];
}

static void choose_block(head_t *head, size_t first_query)
{
    head->first_query = first_query;
    head->query_count = min_size(SIMD_LANES, head->length - first_query);
    head->first_key = first_query - min_size(first_query, head->reach.behind);
    size_t end = first_query + head->query_count;
    end += min_size(head->length - end, head->reach.ahead);
    head->span = round_up(end - head->first_key, PRODUCT_ROWS);
}

/* Applies the reach to the scores in `weight`, and gives each query's largest. */
static vf restrict_scores(const head_t *head)
{
    const vf masked = vf_splat(-1e30F);
    const vf query = vf_from_int(vi_lanes() + (int32_t)head->first_query);
    const vf lowest = vf_splat(-(float)head->reach.behind);
    const vf highest = vf_min(vf_splat((float)head->reach.ahead), (float)head->length - 1 - query);
    const float slope = head->reach.slope;
    vf offset = (float)head->first_key - query, largest = masked;
    for (float *w = head->weight, *end = w + head->span * SIMD_LANES; w < end; w += SIMD_LANES) {
        vf score = vf_load(w) - slope * vf_abs(offset);
        score = vf_select((offset >= lowest) & (offset <= highest), score, masked);
        vf_store(w, score);
        largest = vf_max(largest, score);
        offset += 1;
    }
    return largest;
}

static void compute_block_weights(head_t *head, size_t first_query, const float *query, size_t step)
{
    choose_block(head, first_query);
    load_block(head, query, step, head->scale, &head->query);
    score_keys(head, head->key, &head->query, head->weight);
    float *const weight = head->weight, *const retained = head->retained;
    const size_t end = head->span * SIMD_LANES;
    vf largest = restrict_scores(head), total = {};
    for (size_t k = 0; k < end; k += SIMD_LANES) {
        vf odds = vf_exp(vf_load(weight + k) - largest);
        vf_store(weight + k, odds);
        total += odds;
    }
    vf fraction = 1 / total;
    for (size_t k = 0; k < end; k += SIMD_LANES)
        vf_store(weight + k, vf_load(weight + k) * fraction);

    const float rate = head->dropout;
    const uint64_t seed = head->seed;
    const int32_t length = (int32_t)head->length;
    vi pair = vi_lanes() + (int32_t)(head->first_key * head->length + first_query);
    for (size_t k = 0; rate > 0 && k < end; k += SIMD_LANES, pair += length)
        vf_store(retained + k, vf_load(weight + k) * vf_dropout(rate, seed, pair));
}

/* Turns `d_weight` from the gradient of the kept weights into that of the scores. */
static void softmax_backward(const head_t *head)
{
    float *const d = head->d_weight;
    const float *weight = head->weight, *retained = head->retained;
    const size_t end = head->span * SIMD_LANES;
    vf mean = {};
    for (size_t k = 0; k < end; k += SIMD_LANES)
        mean += vf_load(retained + k) * vf_load(d + k);
    for (size_t k = 0; k < end; k += SIMD_LANES)
        vf_store(d + k, vf_load(retained + k) * vf_load(d + k) - vf_load(weight + k) * mean);
}

/* Packs the keys and values of one head of one sequence, and returns its queries. */
static float *open_head(head_t *head, const attention_t *self, const pass_t *pass,
                        const attention_tape_t *tape, attention_shape_t sequences, size_t s,
                        size_t h)
{
    const size_t width = self->norm.width, step = sequences.item_step * 3 * width;
    float *query = tape->projected + s * sequences.sequence_step * 3 * width + h * head->channels;
    head->reach = self->reach[h];
    head->seed = rng_stream(pass->seed + self->project.weight, s * self->heads + h).counter;
    copy_rows(head->length, head->channels, 1, query + width, step, head->key, head->padded);
    copy_rows(head->length, head->channels, 1, query + 2 * width, step, head->value, head->padded);
    return query;
}

static void forward(const attention_t *self, const pass_t *pass, const attention_tape_t *tape,
                    attention_shape_t sequences)
{
    const size_t width = self->norm.width, step = sequences.item_step * width;
    head_t head = make_head(self, pass, tape->scratch, sequences.length);
    for (size_t s = 0; s < sequences.count; s++) {
        for (size_t h = 0; h < self->heads; h++) {
            const float *query = open_head(&head, self, pass, tape, sequences, s, h);
            float *mixed = tape->mixed + s * sequences.sequence_step * width + h * head.channels;
            for (size_t first = 0; first < head.length; first += SIMD_LANES) {
                compute_block_weights(&head, first, query, 3 * step);
                mix_keys(&head, head.value, head.retained, 1, mixed, step);
            }
        }
    }
}

static void head_backward(head_t *head, float *query, const float *d_mixed, size_t width,
                          size_t step)
{
    const size_t table_bytes = (head->length + PRODUCT_ROWS) * head->padded * sizeof(float);
    memset(head->d_key, 0, table_bytes);
    memset(head->d_value, 0, table_bytes);
    for (size_t first = 0; first < head->length; first += SIMD_LANES) {
        compute_block_weights(head, first, query, 3 * step);
        load_block(head, d_mixed, step, 1, &head->d_output);
        scatter_to_keys(head, head->retained, &head->d_output, head->d_value);
        score_keys(head, head->value, &head->d_output, head->d_weight);
        softmax_backward(head);
        scatter_to_keys(head, head->d_weight, &head->query, head->d_key);
        mix_keys(head, head->key, head->d_weight, head->scale, query, 3 * step);
    }
    copy_rows(head->length, head->channels, 1, head->d_key, head->padded, query + width, 3 * step);
    copy_rows(head->length, head->channels, 1, head->d_value, head->padded, query + 2 * width,
              3 * step);
}

static void backward(const attention_t *self, const pass_t *pass, const attention_tape_t *tape,
                     attention_shape_t sequences, const float *d_mixed)
{
    const size_t width = self->norm.width;
    head_t head = make_head(self, pass, tape->scratch, sequences.length);
    for (size_t s = 0; s < sequences.count; s++) {
        for (size_t h = 0; h < self->heads; h++) {
            float *query = open_head(&head, self, pass, tape, sequences, s, h);
            head_backward(&head, query,
                          d_mixed + s * sequences.sequence_step * width + h * head.channels, width,
                          sequences.item_step * width);
        }
    }
}

const attention_kernels_t ISA_NAME(attention_kernels) = {count_scratch_floats, forward, backward};
