#include "likelihood/linkage_kernel.h"

#include "base/simd.h"

static constexpr int WORD_SITES = 32;  /* one 32-bit lane of genotype bits */
static constexpr int BATCH_SITES = 32; /* of dosages, per update of the Gram matrix */
static constexpr int SHIFT_TILE = 4;
static constexpr float MIN_CALLED = 4; /* individuals at a site, for an unbiased D² */

/* Arrays over individuals repeat cyclically up to the "extended" width, so that the partners at
 * shift s are one unaligned load. */
static constexpr int MAX_EXTENDED_WIDTH = 3 * LINKAGE_MAX_GROUP_SIZE / 2 + ISA_MAX_LANES;

/* Windows between successive vectors of slots. It is odd, to avoid cache-set conflicts. */
SIMD_INLINE size_t get_series_stride(size_t span)
{
    return span | 1;
}

SIMD_INLINE size_t get_extended_width(const linkage_group_t *group)
{
    return divide_up(group->row_width + group->size / 2 + SHIFT_TILE, ISA_MAX_LANES) *
           ISA_MAX_LANES;
}

/* The sums over one window's sites. */
typedef struct {
    alignas(64) uint32_t allele[2][MAX_EXTENDED_WIDTH], missing[MAX_EXTENDED_WIDTH];
    float is_member[LINKAGE_MAX_GROUP_SIZE];       /* 1 for the first `size` lanes */
    float dosage[BATCH_SITES][MAX_EXTENDED_WIDTH]; /* centred; 0 if missing */
    float diagonal[MAX_EXTENDED_WIDTH];            /* of the Gram matrix */
    float called_variance[MAX_EXTENDED_WIDTH];     /* over each individual's called sites */
    float pair_variance; /* over sites, times the ordered pairs of individuals that are called */
    float *gram;         /* [slot_count + SHIFT_TILE * row_width] */
    bool is_gram_set;
    size_t batch_count, loaded_word, extended_width;
} window_sums_t;

SIMD_INLINE vf get_bit(const uint32_t *word, unsigned bit)
{
    vu lanes;
    memcpy(&lanes, word, sizeof lanes);
    return vf_from_int((vi)((lanes >> bit) & 1));
}

static void load_word(window_sums_t *self, const linkage_group_t *group, size_t word)
{
    const cohort_t *cohort = group->cohort;
    unsigned shift = word % 2 * WORD_SITES;
    for (size_t i = 0; i < group->size; i++) {
        size_t first = group->haplotype[2 * i] * cohort->row_words + word / 2;
        size_t second = group->haplotype[2 * i + 1] * cohort->row_words + word / 2;
        self->allele[0][i] = (uint32_t)(cohort->allele[first] >> shift);
        self->allele[1][i] = (uint32_t)(cohort->allele[second] >> shift);
        if (cohort->missing != nullptr)
            self->missing[i] =
                (uint32_t)((cohort->missing[first] | cohort->missing[second]) >> shift);
    }
    for (size_t i = group->size; i < self->extended_width; i++) {
        self->allele[0][i] = self->allele[0][i - group->size];
        self->allele[1][i] = self->allele[1][i - group->size];
        self->missing[i] = self->missing[i - group->size];
    }
    self->loaded_word = word;
}

/* Adds the batch of dosages to the Gram matrix. */
static void flush_batch(window_sums_t *self, const linkage_group_t *group)
{
    size_t width = group->row_width;
    for (size_t shift = 1; shift <= group->size / 2; shift += SHIFT_TILE) {
        for (size_t i = 0; i < group->size; i += SIMD_LANES) {
            float *gram = self->gram + (shift - 1) * width + i;
            vf sum[SHIFT_TILE];
            for (size_t t = 0; t < SHIFT_TILE; t++)
                sum[t] = self->is_gram_set ? vf_load(gram + t * width) : (vf){};
            for (size_t site = 0; site < self->batch_count; site++) {
                const float *dosage = self->dosage[site] + i;
                for (size_t t = 0; t < SHIFT_TILE; t++)
                    sum[t] += vf_load(dosage) * vf_load(dosage + shift + t);
            }
            for (size_t t = 0; t < SHIFT_TILE; t++)
                vf_store(gram + t * width, sum[t]);
        }
    }
    self->is_gram_set = true;
    self->batch_count = 0;
}

static void add_site(window_sums_t *self, const linkage_group_t *group, unsigned bit)
{
    float *dosage = self->dosage[self->batch_count];
    vf counts = {}, sums = {}, squares = {};
    for (size_t i = 0; i < group->size; i += SIMD_LANES) {
        vf is_called = vf_load(self->is_member + i) * (1 - get_bit(self->missing + i, bit));
        vf value =
            (get_bit(self->allele[0] + i, bit) + get_bit(self->allele[1] + i, bit)) * is_called;
        counts += is_called;
        sums += value;
        squares += value * value;
    }
    float count = vf_sum(counts), sum = vf_sum(sums);
    float pair_variance = count * vf_sum(squares) - sum * sum; /* exact: all are small integers */
    if (pair_variance == 0 || count < MIN_CALLED)
        return;
    float mean = sum / count, variance = pair_variance / (count * (count - 1));
    /* Centring over c individuals retains (c - 3)/(c - 1) of a pair's signal. */
    float size = (float)group->size;
    self->pair_variance += pair_variance * (count - 3) * (size - 1) / ((count - 1) * (size - 3));
    for (size_t i = 0; i < self->extended_width; i += SIMD_LANES) {
        vf is_called = 1 - get_bit(self->missing + i, bit);
        vf value = get_bit(self->allele[0] + i, bit) + get_bit(self->allele[1] + i, bit) - mean;
        value *= is_called;
        vf_store(dosage + i, value);
        vf_store(self->diagonal + i, vf_load(self->diagonal + i) + value * value);
        vf_store(self->called_variance + i,
                 vf_load(self->called_variance + i) + variance * is_called);
    }
    if (++self->batch_count == BATCH_SITES)
        flush_batch(self, group);
}

static void sum_window(window_sums_t *self, const linkage_group_t *group, size_t first_site,
                       size_t end_site)
{
    memset(self->diagonal, 0, self->extended_width * sizeof(float));
    memset(self->called_variance, 0, self->extended_width * sizeof(float));
    self->pair_variance = 0;
    self->is_gram_set = false;
    for (size_t site = first_site; site < end_site; site++) {
        if (site / WORD_SITES != self->loaded_word)
            load_word(self, group, site / WORD_SITES);
        add_site(self, group, site % WORD_SITES);
    }
    flush_batch(self, group);
}

/* Stores U for each vector of slots. Centred dosages sum to 0, so the off-diagonal sum of a row of
 * the Gram matrix is minus its diagonal entry. */
static void store_centred(const window_sums_t *self, const linkage_group_t *group, float weight,
                          vf *series, size_t stride)
{
    vf traces = {};
    for (size_t i = 0; i < group->size; i += SIMD_LANES)
        traces += vf_load(self->is_member + i) * vf_load(self->diagonal + i);
    float n = (float)group->size, offset = vf_sum(traces) / (n - 1), scale = 1 / (n - 2);
    for (size_t shift = 1; shift <= group->size / 2; shift++) {
        for (size_t i = 0; i < group->size; i += SIMD_LANES) {
            size_t slot = (shift - 1) * group->row_width + i;
            vf diagonals = vf_load(self->diagonal + i) + vf_load(self->diagonal + i + shift);
            series[slot / SIMD_LANES * stride] =
                weight * (vf_load(self->gram + slot) + scale * (diagonals - offset));
        }
    }
}

/* Stores q [extended width], with W[i][j] = q[i] q[j]. Its sum over pairs is exact. */
static void store_weights(const window_sums_t *self, const linkage_group_t *group, float weight,
                          float *factor)
{
    vf sums = {}, squares = {};
    for (size_t i = 0; i < group->size; i += SIMD_LANES) {
        vf value = vf_load(self->is_member + i) * vf_load(self->called_variance + i);
        sums += value;
        squares += value * value;
    }
    float sum = vf_sum(sums), cross_sum = sum * sum - vf_sum(squares);
    float scale = cross_sum > 0 ? __builtin_sqrtf(weight * self->pair_variance / cross_sum) : 0;
    for (size_t i = 0; i < self->extended_width; i += SIMD_LANES)
        vf_store(factor + i, scale * vf_load(self->called_variance + i));
}

typedef struct {
    vf product[LINKAGE_BINS], total;
} autocorrelation_t;

/* `prefix` has capacity for the span plus LINKAGE_MAX_LAG. */
static void autocorrelate(autocorrelation_t *self, const linkage_segment_t *segment,
                          const vf *series, vf *prefix)
{
    size_t span = segment->window_count + segment->overlap_count;
    vf running = {};
    for (size_t w = 0; w < span; w++) {
        prefix[w] = running;
        running += series[w];
    }
    for (size_t w = span; w <= segment->window_count + LINKAGE_MAX_LAG; w++)
        prefix[w] = running;
    vf sum[LINKAGE_BINS] = {};
    for (size_t w = 0; w < segment->window_count; w++) {
#pragma GCC unroll 17
        for (size_t b = 0; b < LINKAGE_BINS; b++)
            sum[b] += series[w] * (prefix[w + LINKAGE_LAG[b + 1]] - prefix[w + LINKAGE_LAG[b]]);
    }
    memcpy(self->product, sum, sizeof sum);
    self->total = prefix[segment->window_count];
}

static void add_autocorrelation(const autocorrelation_t *self, size_t slot_count, float *product,
                                float *total)
{
    for (size_t b = 0; b < LINKAGE_BINS; b++)
        vf_store(product + b * slot_count, vf_load(product + b * slot_count) + self->product[b]);
    vf_store(total, vf_load(total) + self->total);
}

/* The scratch holds U by vector of slots, W and a prefix sum for one vector, q, and G. */
static size_t get_scratch_size(const linkage_group_t *group, size_t span)
{
    size_t vector_count = 2 * span + LINKAGE_MAX_LAG + 1;
    return group->slot_count * get_series_stride(span) + vector_count * ISA_MAX_LANES +
           span * get_extended_width(group) + group->slot_count + SHIFT_TILE * group->row_width;
}

static void add_segment(const linkage_group_t *group, const linkage_segment_t *segment,
                        float *scratch, const linkage_sums_t *sums)
{
    size_t span = segment->window_count + segment->overlap_count, stride = get_series_stride(span);
    size_t extended_width = get_extended_width(group);
    vf *series = (vf *)scratch, *weights = series + group->slot_count / SIMD_LANES * stride;
    vf *prefix = weights + span;
    float *factor = (float *)(prefix + span + LINKAGE_MAX_LAG + 1);
    window_sums_t window = {.gram = factor + span * extended_width,
                            .loaded_word = SIZE_MAX,
                            .extended_width = extended_width};
    for (size_t i = 0; i < group->size; i++)
        window.is_member[i] = 1;
    for (size_t w = 0; w < span; w++) {
        sum_window(&window, group, segment->first_site[w], segment->first_site[w + 1]);
        store_centred(&window, group, segment->weight[w], series + w, stride);
        store_weights(&window, group, segment->weight[w], factor + w * extended_width);
    }

    autocorrelation_t of_series, of_weights;
    for (size_t shift = 1; shift <= group->size / 2; shift++) {
        for (size_t i = 0; i < group->size; i += SIMD_LANES) {
            size_t slot = (shift - 1) * group->row_width + i;
            if (slot == 0 || group->cohort->missing != nullptr) { /* else all pairs have one W */
                for (size_t w = 0; w < span; w++) {
                    const float *row = factor + w * extended_width + i;
                    weights[w] = vf_load(row) * vf_load(row + shift);
                }
                autocorrelate(&of_weights, segment, weights, prefix);
            }
            autocorrelate(&of_series, segment, series + slot / SIMD_LANES * stride, prefix);
            add_autocorrelation(&of_series, group->slot_count, sums->product + slot,
                                sums->relationship + slot);
            add_autocorrelation(&of_weights, group->slot_count, sums->weight_product + slot,
                                sums->weight + slot);
        }
    }
}

const linkage_kernels_t ISA_NAME(linkage_kernels) = {get_scratch_size, add_segment};
