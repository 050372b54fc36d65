#include "likelihood/linkage_stats.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "base/parallel.h"
#include "base/rng.h"
#include "likelihood/linkage_kernel.h"

static constexpr int BINS = LINKAGE_BINS;
static constexpr int SQUARE = BINS * BINS;

/* Individuals are compared within random groups, so that the cost is linear in their number. */
static constexpr int MAX_INDIVIDUALS = 16 * LINKAGE_MAX_GROUP_SIZE;
static constexpr size_t MAX_SCRATCH_BYTES = 256U << 20; /* over all workers */
static constexpr int BLOCKS_PER_WORKER = 2;             /* between checks for cancellation */

static constexpr int MIN_WINDOWS = 200;
static constexpr int MIN_BINS = 5;
static constexpr double MIN_PAIR_FRACTION = 0.1; /* pairs of windows at a lag, per window */

/* Of all pairs of windows, those in different linkage groups; with fewer they are no reference. */
static constexpr double MIN_UNLINKED_FRACTION = 0.3;

/* Between the coefficients of relationship of the second and the third degree. */
static constexpr double CLOSE_RELATIONSHIP = 0.18;

typedef struct {
    const linkage_request_t *request;
    const linkage_kernels_t *kernels;
    linkage_windows_t windows;
    bool has_unlinked_reference;
    linkage_group_t group;
    size_t worker_count, first_block;
    float *scratch[PARALLEL_MAX_THREADS];
    linkage_sums_t *sums; /* [blocks] of the current group */

    /* Sums over groups. A deviation is a numerator less its expectation under the group's mean. */
    double numerator[BINS], denominator[BINS], from_relatives[BINS], pair_count;
    double *block_deviation; /* [blocks][BINS] */
    double *pair_deviation;  /* [blocks + 1][BINS] of the current pair; the last row is the sum */
    double pair_covariance[SQUARE];
} accumulator_t;

/* A pair's genome-wide relationship, and an unbiased estimate of its square. */
typedef struct {
    double mean, square;
} relationship_t;

static void sum_block(void *context, size_t index, size_t worker)
{
    const accumulator_t *self = context;
    const linkage_block_t *block = &self->windows.block[self->first_block + index];
    const linkage_sums_t *sums = &self->sums[self->first_block + index];
    size_t row_bytes = self->group.slot_count * sizeof(float);
    memset(sums->product, 0, BINS * row_bytes);
    memset(sums->weight_product, 0, BINS * row_bytes);
    memset(sums->relationship, 0, row_bytes);
    memset(sums->weight, 0, row_bytes);
    for (size_t s = 0; s < block->segment_count; s++)
        self->kernels->add_segment(&self->group, &self->windows.segment[block->first_segment + s],
                                   self->scratch[worker], sums);
}

/* The square uses only products of different linkage groups, whose errors are independent. */
static relationship_t estimate_relationship(const accumulator_t *self, size_t slot)
{
    if (!self->has_unlinked_reference)
        return (relationship_t){};
    double total[2] = {}, earlier[2] = {}, cross[2] = {}; /* of U and of W */
    for (size_t b = 0; b < self->windows.block_count; b++) {
        const linkage_block_t *block = &self->windows.block[b];
        if (b > 0 && block->linkage_group != block[-1].linkage_group)
            memcpy(earlier, total, sizeof total);
        double value[2] = {self->sums[b].relationship[slot], self->sums[b].weight[slot]};
        for (int i = 0; i < 2; i++) {
            cross[i] += value[i] * earlier[i];
            total[i] += value[i];
        }
    }
    return cross[1] > 0 ? (relationship_t){total[0] / total[1], cross[0] / cross[1]}
                        : (relationship_t){};
}

static void add_pair_totals(const accumulator_t *self, size_t slot, double numerator[BINS],
                            double denominator[BINS])
{
    double square = estimate_relationship(self, slot).square;
    for (size_t b = 0; b < self->windows.block_count; b++) {
        for (size_t bin = 0; bin < BINS; bin++) {
            size_t index = bin * self->group.slot_count + slot;
            double weight = self->sums[b].weight_product[index];
            numerator[bin] += self->sums[b].product[index] - square * weight;
            denominator[bin] += weight;
        }
    }
}

/* A block's products are taken about the pair's genome-wide relationship k, since the terms that
 * are linear in k cancel over the genome. The covariance averages two estimates: one over pairs,
 * and a less noisy one over pairs and blocks, which misses the variance of the pedigree. */
static void add_pair_deviations(accumulator_t *self, size_t slot, const double mean[BINS],
                                double scale)
{
    size_t block_count = self->windows.block_count;
    relationship_t k = estimate_relationship(self, slot);
    double *total = self->pair_deviation + block_count * BINS, product[SQUARE];
    memset(total, 0, BINS * sizeof *total);
    for (size_t b = 0; b < block_count; b++) {
        const linkage_sums_t *sums = &self->sums[b];
        double local = sums->weight[slot] > 0 ? sums->relationship[slot] / sums->weight[slot] : 0;
        double baseline = k.square + 2 * k.mean * (local - k.mean);
        double *deviation = self->pair_deviation + b * BINS;
        for (size_t bin = 0; bin < BINS; bin++) {
            size_t index = bin * self->group.slot_count + slot;
            deviation[bin] = scale * (sums->product[index] -
                                      (baseline + mean[bin]) * sums->weight_product[index]);
            total[bin] += deviation[bin];
            self->block_deviation[b * BINS + bin] += deviation[bin];
        }
    }
    dense_product(DENSE_AT_B, BINS, BINS, block_count + 1, self->pair_deviation,
                  self->pair_deviation, product);
    dense_add(SQUARE, 0.5, product, self->pair_covariance);
    if (k.mean > CLOSE_RELATIONSHIP)
        dense_add(BINS, 1, total, self->from_relatives);
}

static size_t get_slot(const linkage_group_t *group, size_t pair)
{
    return pair / group->size * group->row_width + pair % group->size;
}

static void reduce_group(accumulator_t *self)
{
    size_t n = self->group.size, pair_count = n * (n - 1) / 2;
    double numerator[BINS] = {}, denominator[BINS] = {}, mean[BINS];
    double scale = (double)(n - 1) / (double)(n - 3);
    for (size_t pair = 0; pair < pair_count; pair++)
        add_pair_totals(self, get_slot(&self->group, pair), numerator, denominator);
    for (size_t bin = 0; bin < BINS; bin++)
        mean[bin] = denominator[bin] > 0 ? numerator[bin] / denominator[bin] : 0;
    for (size_t pair = 0; pair < pair_count; pair++)
        add_pair_deviations(self, get_slot(&self->group, pair), mean, scale);
    dense_add(BINS, scale, numerator, self->numerator);
    dense_add(BINS, 1, denominator, self->denominator);
    self->pair_count += (double)pair_count;
}

static linkage_group_t make_group(const cohort_t *cohort, size_t size, const uint32_t *haplotype)
{
    size_t row_width = divide_up(size, ISA_MAX_LANES) * ISA_MAX_LANES;
    return (linkage_group_t){cohort, size, haplotype, row_width, size / 2 * row_width};
}

static void allocate_buffers(accumulator_t *self, size_t max_group_size, arena_t *arena)
{
    linkage_group_t largest = make_group(self->request->cohort, max_group_size, nullptr);
    size_t block_count = self->windows.block_count, slot_count = largest.slot_count;
    size_t scratch_size = self->kernels->get_scratch_size(&largest, self->windows.max_segment_span);
    size_t max_workers = min_size(MAX_SCRATCH_BYTES / (scratch_size * sizeof(float)), block_count);
    self->worker_count =
        max_size(min_size(min_size(self->request->threads, PARALLEL_MAX_THREADS), max_workers), 1);
    for (size_t worker = 0; worker < self->worker_count; worker++)
        self->scratch[worker] = arena_array(arena, float, scratch_size);
    self->block_deviation = arena_array(arena, double, block_count *BINS);
    self->pair_deviation = arena_array(arena, double, (block_count + 1) * BINS);
    self->sums = arena_array(arena, linkage_sums_t, block_count);
    for (size_t b = 0; b < block_count && !arena->failed; b++)
        self->sums[b] = (linkage_sums_t){arena_array(arena, float, slot_count *BINS),
                                         arena_array(arena, float, slot_count *BINS),
                                         arena_array(arena, float, slot_count),
                                         arena_array(arena, float, slot_count)};
}

/* Files often list samples by family, so groups are drawn by a fixed random permutation. */
static void shuffle_individuals(const linkage_request_t *request, uint32_t *haplotype)
{
    rng_t rng = rng_stream(0, 0);
    for (size_t i = 0; i < request->individual_count; i++) {
        size_t other = rng_below(&rng, i + 1);
        for (size_t copy = 0; copy < 2; copy++) {
            haplotype[2 * i + copy] = haplotype[2 * other + copy];
            haplotype[2 * other + copy] = request->haplotype[2 * i + copy];
        }
    }
}

static status_t accumulate_groups(accumulator_t *self, size_t individual_count, arena_t *arena,
                                  error_info_t *error)
{
    const linkage_request_t *request = self->request;
    size_t group_count = divide_up(individual_count, LINKAGE_MAX_GROUP_SIZE);
    allocate_buffers(self, divide_up(individual_count, group_count), arena);
    uint32_t *haplotype = arena_array(arena, uint32_t, 2 * request->individual_count);
    if (arena->failed)
        return set_memory_error(error);
    shuffle_individuals(request, haplotype);
    size_t block_count = self->windows.block_count, batch = BLOCKS_PER_WORKER * self->worker_count;
    for (size_t g = 0; g < group_count; g++) {
        size_t first = individual_count * g / group_count;
        size_t end = individual_count * (g + 1) / group_count;
        self->group = make_group(request->cohort, end - first, haplotype + 2 * first);
        for (self->first_block = 0; self->first_block < block_count; self->first_block += batch) {
            TRY(monitor_progress(request->monitor, request->stage, 0, error));
            parallel_for(self->worker_count, min_size(batch, block_count - self->first_block),
                         sum_block, self);
        }
        reduce_group(self);
    }
    return STATUS_OK;
}

static double compute_unlinked_fraction(const linkage_windows_t *windows)
{
    double total = 0, earlier = 0, cross = 0;
    for (size_t b = 0; b < windows->block_count; b++) {
        const linkage_block_t *block = &windows->block[b];
        if (b > 0 && block->linkage_group != block[-1].linkage_group)
            earlier = total;
        for (size_t s = 0; s < block->segment_count; s++) {
            double length = (double)windows->segment[block->first_segment + s].window_count;
            cross += length * earlier;
            total += length;
        }
    }
    return 2 * cross / (total * total);
}

/* Sites of windows `lag` apart have a triangular distribution of distances. The mean of its
 * reciprocal is the second difference of l ln l. */
static double compute_bin_morgans(const linkage_windows_t *windows, size_t bin)
{
    double count = 0, reciprocal = 0;
    for (int lag = LINKAGE_LAG[bin]; lag < LINKAGE_LAG[bin + 1]; lag++) {
        count += windows->pair_count[lag];
        reciprocal += windows->pair_count[lag] *
                      ((lag + 1) * log(lag + 1) - 2 * lag * log(lag) + (lag - 1) * log(lag - 1));
    }
    return LINKAGE_WINDOW_MORGANS * count / reciprocal;
}

static size_t count_supported_bins(const linkage_windows_t *windows)
{
    size_t count = 0;
    while (count < BINS && windows->pair_count[LINKAGE_LAG[count]] >
                               MIN_PAIR_FRACTION * (double)windows->window_count)
        count++;
    return count;
}

/* out = transform matrix transformᵀ */
static void transform_covariance(const double *transform, const double *matrix, double *out)
{
    double product[SQUARE];
    dense_product(DENSE_AB, BINS, BINS, BINS, transform, matrix, product);
    dense_product(DENSE_A_BT, BINS, BINS, BINS, product, transform, out);
}

static void finalize_stats(linkage_stats_t *self, const accumulator_t *sums, size_t bin_count)
{
    for (size_t bin = 0; bin < bin_count; bin++)
        if (!(sums->denominator[bin] > 0))
            bin_count = bin;
    if (bin_count < MIN_BINS)
        return;
    self->bin_count = bin_count - !sums->has_unlinked_reference;
    self->reference_morgans = sums->has_unlinked_reference
                                  ? INFINITY
                                  : compute_bin_morgans(&sums->windows, self->bin_count);
    double transform[SQUARE] = {}, block_covariance[SQUARE];
    for (size_t bin = 0; bin < self->bin_count; bin++) {
        self->morgans[bin] = compute_bin_morgans(&sums->windows, bin);
        transform[bin * BINS + bin] = 1 / sums->denominator[bin];
        if (!sums->has_unlinked_reference)
            transform[bin * BINS + self->bin_count] = -1 / sums->denominator[self->bin_count];
    }
    dense_apply(BINS, BINS, transform, sums->numerator, self->observed);
    dense_apply(BINS, BINS, transform, sums->from_relatives, self->from_relatives);
    self->pair_count = sums->pair_count;
    self->total_morgans = LINKAGE_WINDOW_MORGANS * (double)sums->windows.window_count;
    self->sites_per_window = (double)sums->windows.site_count / (double)sums->windows.window_count;
    self->block_count = sums->windows.block_count;
    double blocks = (double)self->block_count;
    dense_product(DENSE_AT_B, BINS, BINS, self->block_count, sums->block_deviation,
                  sums->block_deviation, block_covariance);
    dense_scale(SQUARE, blocks / fmax(blocks - 1, 1), block_covariance);
    transform_covariance(transform, block_covariance, (double *)self->block_covariance);
    transform_covariance(transform, sums->pair_covariance, (double *)self->pair_covariance);
}

status_t linkage_stats_compute(linkage_stats_t *self, const linkage_request_t *request,
                               error_info_t *error)
{
    *self =
        (linkage_stats_t){.individual_count = min_size(request->individual_count, MAX_INDIVIDUALS)};
    if (request->individual_count < LINKAGE_MIN_INDIVIDUALS)
        return STATUS_OK;
    arena_t arena = {};
    accumulator_t sums = {.request = request, .kernels = ISA_SELECT(linkage_kernels, request->isa)};
    status_t status =
        linkage_windows_init(&sums.windows, request->cohort, &request->map, &arena, error);
    size_t bin_count = count_supported_bins(&sums.windows);
    if (status == STATUS_OK && sums.windows.window_count >= MIN_WINDOWS && bin_count >= MIN_BINS) {
        sums.has_unlinked_reference =
            compute_unlinked_fraction(&sums.windows) >= MIN_UNLINKED_FRACTION;
        status = accumulate_groups(&sums, self->individual_count, &arena, error);
        if (status == STATUS_OK)
            finalize_stats(self, &sums, bin_count);
    }
    arena_free(&arena);
    return status;
}

size_t linkage_stats_estimate_bytes(size_t individual_count, size_t threads)
{
    static constexpr int MAX_BLOCKS = 100;
    linkage_group_t group =
        make_group(nullptr, min_size(individual_count, LINKAGE_MAX_GROUP_SIZE), nullptr);
    size_t scratch_size =
        ISA_SELECT(linkage_kernels, ISA_BASELINE)
            ->get_scratch_size(&group, LINKAGE_MAX_SEGMENT_WINDOWS + LINKAGE_MAX_LAG);
    return min_size(threads * scratch_size * sizeof(float), MAX_SCRATCH_BYTES) +
           group.slot_count * 2 * (BINS + 1) * MAX_BLOCKS * sizeof(float);
}
