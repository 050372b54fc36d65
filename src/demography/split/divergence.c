#include "demography/split/divergence.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "base/stats.h"
#include "dataset/bits.h"

static constexpr int CHUNK_WORDS = 8;
static constexpr int CHUNK_SITES = 64 * CHUNK_WORDS;

/* Blocks have about this many sites or more, so that they are longer than most shared segments. */
static constexpr int MIN_BLOCK_SITES = 4000;
static constexpr int MIN_BLOCKS = 20;

/* Standard deviations by which a site's heterozygotes may exceed half the individuals. */
static constexpr float MAX_HETEROZYGOTE_Z = 2.7F;

/* One population's values at one site. All are 0 where it has too few calls. */
typedef enum {
    ALT,
    REF,
    WITHIN,
    CALLED,
    H2,
    H3,
    H4,
    SCALED_REF,
    SCALED_CALLED,
    FEATURE_COUNT
} feature_t;

typedef enum {
    ALT_REF,
    WITHIN_CALLED,
    H2_H2,
    H3_H3,
    H4_H2,
    SCALED_ALT_REF,
    SCALED_WITHIN,
    PRODUCT_COUNT
} product_t;

static const feature_t FACTORS[PRODUCT_COUNT][2] = {
    [ALT_REF] = {ALT, REF},
    [WITHIN_CALLED] = {WITHIN, CALLED},
    [H2_H2] = {H2, H2},
    [H3_H3] = {H3, H3},
    [H4_H2] = {H4, H2},
    [SCALED_ALT_REF] = {ALT, SCALED_REF},
    [SCALED_WITHIN] = {WITHIN, SCALED_CALLED},
};

typedef struct {
    divergence_t *result;
    const cohort_t *cohort;
    const individual_set_t *population;
    size_t first_block; /* of the current batch */
    float *scratch;     /* for each worker: the features, then one product */
    size_t scratch_floats;
} divergence_job_t;

typedef struct {
    uint16_t heterozygous[CHUNK_SITES], homozygous[CHUNK_SITES], missing[CHUNK_SITES];
} genotype_counts_t;

/* Haplotypes of all the populations. */
typedef struct {
    float alt[CHUNK_SITES], called[CHUNK_SITES];
    float heterozygous[CHUNK_SITES]; /* individuals */
} pooled_counts_t;

static void increment_bits(uint16_t count[64], uint64_t bits)
{
    for (; bits != 0; bits &= bits - 1)
        count[__builtin_ctzll(bits)]++;
}

static void count_genotypes(genotype_counts_t *counts, const cohort_t *cohort,
                            individual_set_t population, size_t first_word, size_t word_count)
{
    *counts = (genotype_counts_t){};
    for (size_t i = 0; i < population.count; i++)
        for (size_t w = 0; w < word_count; w++) {
            size_t first =
                2 * (size_t)population.individual[i] * cohort->row_words + first_word + w;
            size_t second = first + cohort->row_words;
            uint64_t missing =
                cohort->missing == nullptr ? 0 : cohort->missing[first] | cohort->missing[second];
            increment_bits(counts->heterozygous + 64 * w,
                           (cohort->allele[first] ^ cohort->allele[second]) & ~missing);
            increment_bits(counts->homozygous + 64 * w,
                           cohort->allele[first] & cohort->allele[second] & ~missing);
            increment_bits(counts->missing + 64 * w, missing);
        }
}

/* Comparing only different individuals keeps inbreeding, missed heterozygotes and collapsed repeats
 * out of the difference between MOMENT_BETWEEN and the within-population moments. */
static void set_polymorphic_features(float *feature, size_t stride, float called_count,
                                     float heterozygous_count, float alt_count)
{
    float n = 2 * called_count, ref_count = n - alt_count;
    feature[WITHIN * stride] =
        called_count < 2 ? heterozygous_count
                         : 2 * (alt_count * ref_count - heterozygous_count) / (n * (n - 2));
    if (called_count < 2)
        return;
    float h2 = alt_count * ref_count / (n * (n - 1));
    feature[H2 * stride] = h2;
    feature[H3 * stride] = h2 * (ref_count - alt_count) / (n - 2);
    feature[H4 * stride] = h2 * (1 - 5 * (alt_count - 1) * (ref_count - 1) / ((n - 2) * (n - 3)));
}

/* `feature` is zeroed, and feature f of site s is feature[f * stride + s]. */
static void set_features(float *feature, size_t stride, pooled_counts_t *pooled,
                         const genotype_counts_t *counts, size_t individual_count,
                         size_t site_count)
{
    size_t min_called = min_size(individual_count, 2);
    for (size_t s = 0; s < site_count; s++) {
        size_t called_count = individual_count - counts->missing[s];
        size_t alt_count = counts->heterozygous[s] + 2 * (size_t)counts->homozygous[s];
        if (called_count < min_called)
            continue;
        feature[CALLED * stride + s] = feature[REF * stride + s] = 1;
        pooled->called[s] += (float)(2 * called_count);
        pooled->heterozygous[s] += (float)counts->heterozygous[s];
        pooled->alt[s] += (float)alt_count;
        if (alt_count == 0)
            continue;
        feature[ALT * stride + s] = (float)alt_count / (float)(2 * called_count);
        feature[REF * stride + s] -= feature[ALT * stride + s];
        set_polymorphic_features(feature + s, stride, called_count, counts->heterozygous[s],
                                 alt_count);
    }
}

static void set_scaled_features(float *feature, size_t stride, const pooled_counts_t *pooled)
{
    float scale[CHUNK_SITES];
    for (size_t s = 0; s < CHUNK_SITES; s++) {
        float product = pooled->alt[s] * (pooled->called[s] - pooled->alt[s]);
        scale[s] = product > 0 ? pooled->called[s] * pooled->called[s] / product : 0;
    }
    for (size_t start = 0; start < stride; start += CHUNK_SITES)
        for (size_t s = 0; s < CHUNK_SITES; s++) {
            feature[SCALED_REF * stride + start + s] = scale[s] * feature[REF * stride + start + s];
            feature[SCALED_CALLED * stride + start + s] =
                scale[s] * feature[CALLED * stride + start + s];
        }
}

/* A collapsed repeat looks like a shared polymorphism at a frequency of one half, so sites with
 * more heterozygotes than any frequency explains are left out of the polynomials. */
static void drop_repeat_sites(float *feature, size_t stride, const pooled_counts_t *pooled)
{
    for (size_t s = 0; s < CHUNK_SITES; s++) {
        float individuals = pooled->called[s] / 2,
              excess = 2 * pooled->heterozygous[s] - individuals;
        if (excess > 0 && excess * excess > MAX_HETEROZYGOTE_Z * MAX_HETEROZYGOTE_Z * individuals)
            for (size_t index = H2 * stride + s; index < (H4 + 1) * stride; index += CHUNK_SITES)
                feature[index] = 0;
    }
}

/* Each product has two factors, so each takes the root of the weight. */
static void weight_sites(float *feature, size_t row_count, const float *weight, size_t site_count)
{
    for (size_t s = 0; s < site_count; s++) {
        float root = sqrtf(weight[s]);
        for (size_t row = 0; root != 1 && row < row_count; row++)
            feature[row * CHUNK_SITES + s] *= root;
    }
}

static void sum_block(void *context, size_t index, size_t worker)
{
    const divergence_job_t *job = context;
    const cohort_t *cohort = job->cohort;
    size_t count = job->result->population_count, block = job->first_block + index;
    size_t stride = count * CHUNK_SITES, pair_count = count * count;
    float *feature = job->scratch + worker * job->scratch_floats;
    float *product = feature + FEATURE_COUNT * stride;
    double *sum = job->result->sum + block * PRODUCT_COUNT * pair_count;
    size_t total_words = divide_up(cohort->site_count, 64);
    size_t end_word = (block + 1) * total_words / job->result->block_count;
    for (size_t word = block * total_words / job->result->block_count; word < end_word;
         word += CHUNK_WORDS) {
        size_t word_count = min_size(CHUNK_WORDS, end_word - word);
        size_t site_count = min_size(64 * word_count, cohort->site_count - 64 * word);
        memset(feature, 0, FEATURE_COUNT * stride * sizeof *feature);
        pooled_counts_t pooled = {};
        for (size_t p = 0; p < count; p++) {
            genotype_counts_t counts;
            count_genotypes(&counts, cohort, job->population[p], word, word_count);
            set_features(feature + p * CHUNK_SITES, stride, &pooled, &counts,
                         job->population[p].count, site_count);
        }
        set_scaled_features(feature, stride, &pooled);
        drop_repeat_sites(feature, stride, &pooled);
        if (cohort->site_weight != nullptr)
            weight_sites(feature, FEATURE_COUNT * count, cohort->site_weight + 64 * word,
                         site_count);
        for (size_t k = 0; k < PRODUCT_COUNT; k++) {
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)count, (int)count,
                        (int)site_count, 1, feature + FACTORS[k][0] * stride, CHUNK_SITES,
                        feature + FACTORS[k][1] * stride, CHUNK_SITES, 0, product, (int)count);
            for (size_t pair = 0; pair < pair_count; pair++)
                sum[k * pair_count + pair] += product[pair];
        }
    }
}

status_t divergence_init(divergence_t *self, const cohort_t *cohort,
                         const individual_set_t *population, size_t population_count,
                         size_t threads, const monitor_t *monitor, error_info_t *error)
{
    size_t pair_count = population_count * population_count;
    size_t block_count =
        min_size(max_size(cohort->site_count / MIN_BLOCK_SITES, MIN_BLOCKS), DIVERGENCE_MAX_BLOCKS);
    *self = (divergence_t){population_count, block_count,
                           calloc(block_count * PRODUCT_COUNT * pair_count, sizeof(double))};
    arena_t arena = {};
    cohort_t unbiased = *cohort;
    unbiased.allele = cohort_get_drawn_alleles(cohort, &arena);
    divergence_job_t job = {self, &unbiased, population,
                            .scratch_floats =
                                FEATURE_COUNT * population_count * CHUNK_SITES + pair_count};
    job.scratch = arena_array(&arena, float, threads *job.scratch_floats);
    status_t status = self->sum == nullptr || arena.failed ? set_memory_error(error) : STATUS_OK;
    for (; status == STATUS_OK && job.first_block < block_count; job.first_block += threads) {
        parallel_for(threads, min_size(threads, block_count - job.first_block), sum_block, &job);
        status = monitor_progress(monitor, "divergence",
                                  (double)job.first_block / (double)block_count, error);
    }
    arena_free(&arena);
    return status;
}

void divergence_free(divergence_t *self)
{
    free(self->sum);
    *self = (divergence_t){};
}

void divergence_get_pair(const divergence_t *self, size_t first, size_t second,
                         pair_moments_t *moments)
{
    size_t count = self->population_count, pair_count = count * count;
    *moments = (pair_moments_t){.block_count = self->block_count};
    for (size_t b = 0; b < self->block_count; b++) {
        const double *sum = self->sum + b * PRODUCT_COUNT * pair_count;
        const double *forward = sum + first * count + second,
                     *reverse = sum + second * count + first;
        double *moment = moments->block[b];
        moment[MOMENT_BETWEEN] = forward[ALT_REF * pair_count] + reverse[ALT_REF * pair_count];
        moment[MOMENT_WITHIN_FIRST] = forward[WITHIN_CALLED * pair_count];
        moment[MOMENT_WITHIN_SECOND] = reverse[WITHIN_CALLED * pair_count];
        moment[MOMENT_H2_H2] = forward[H2_H2 * pair_count];
        moment[MOMENT_H3_H3] = forward[H3_H3 * pair_count];
        moment[MOMENT_H4_H2] = forward[H4_H2 * pair_count];
        moment[MOMENT_H2_H4] = reverse[H4_H2 * pair_count];
        moment[MOMENT_STANDARDIZED_BETWEEN] =
            forward[SCALED_ALT_REF * pair_count] + reverse[SCALED_ALT_REF * pair_count];
        moment[MOMENT_STANDARDIZED_WITHIN] =
            (forward[SCALED_WITHIN * pair_count] + reverse[SCALED_WITHIN * pair_count]) / 2;
        for (size_t m = 0; m < MOMENT_COUNT; m++)
            moments->total[m] += moment[m];
    }
}

jackknife_t divergence_jackknife(const pair_moments_t *moments, moment_statistic_t *statistic,
                                 const void *context)
{
    double replicate[DIVERGENCE_MAX_BLOCKS];
    for (size_t b = 0; b < moments->block_count; b++) {
        double remainder[MOMENT_COUNT];
        for (size_t m = 0; m < MOMENT_COUNT; m++)
            remainder[m] = moments->total[m] - moments->block[b][m];
        replicate[b] = statistic(remainder, context);
    }
    double variance = stats_moments(replicate, moments->block_count).variance;
    return (jackknife_t){statistic(moments->total, context),
                         sqrt(variance * (double)(moments->block_count - 1))};
}

double divergence_compute_fst(const double moment[MOMENT_COUNT])
{
    double within = (moment[MOMENT_WITHIN_FIRST] + moment[MOMENT_WITHIN_SECOND]) / 2;
    return moment[MOMENT_BETWEEN] > 0 ? 1 - within / moment[MOMENT_BETWEEN] : NAN;
}
