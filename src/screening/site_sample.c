#include "screening/site_sample.h"

#include <math.h>

#include "base/stats.h"

static constexpr int BLOCK_UNIT = 64 * SITE_SAMPLE_BLOCKS; /* the fewest sites that make a sample */
static constexpr int MAX_SITES = 16384;
static constexpr int MAX_SITES_LARGE =
    6144; /* all pairs are compared, so a large cohort gets fewer */
static constexpr int LARGE_COHORT = 128;
static constexpr int MAX_EXAMINED_WORDS = 1024;
static constexpr int MIN_SHARED_CALLS = 256;
static constexpr int COARSE_STEP = 4;
static constexpr int SUMMARIZED_DISTANCES = 32;

/* Allele frequencies only choose the sites, so they come from at most this many members. */
static constexpr int MAX_COUNTED_MEMBERS = 1024;

/* Rarer alleles say little about a pair, and are most of a large cohort's sites. */
static constexpr double MIN_FREQUENCY = 0.02;

/* With fewer differences than this between two haplotypes, neighbouring blocks share genealogies,
 * and their scatter understates the error. */
static constexpr double LINKED_DIFFERENCES = 2500;

/* Differences stand for the genome's length. Markers omit most, so a typical number is added. */
static constexpr double UNLISTED_DIFFERENCES_PER_BP = 2e-4;

typedef struct {
    size_t count;
    size_t *site;
    double in_genome; /* how many sites like these the cohort has */
} sites_t;

/* The common sites within evenly spaced words of the rows. */
static sites_t find_common_sites(const cohort_t *cohort, const uint32_t *haplotype,
                                 size_t haplotype_count, size_t *storage)
{
    size_t words = divide_up(cohort->site_count, 64),
           examined = min_size(words, MAX_EXAMINED_WORDS);
    sites_t sites = {.site = storage};
    for (size_t k = 0; k < examined; k++) {
        size_t first = 64 * (k * words / examined),
               count = min_size(64, cohort->site_count - first);
        uint16_t called[64], alternative[64];
        cohort_count_alleles(cohort, haplotype, haplotype_count, first, count, called, alternative);
        for (size_t s = 0; s < count; s++) {
            double minor = min_size(alternative[s], called[s] - alternative[s]);
            storage[sites.count] = first + s;
            sites.count += minor > 0 && minor >= MIN_FREQUENCY * called[s];
        }
    }
    sites.in_genome = (double)sites.count * words / max_size(examined, 1);
    return sites;
}

static void thin_sites(sites_t *sites, size_t count)
{
    for (size_t s = 0; s < count; s++)
        sites->site[s] = sites->site[s * sites->count / count];
    sites->count = count;
}

static uint64_t gather_bits(const cohort_t *cohort, const uint64_t *rows, size_t haplotype,
                            const size_t site[64])
{
    if (rows == nullptr)
        return 0;
    const uint64_t *row = rows + haplotype * cohort->row_words;
    uint64_t word = 0;
    for (size_t s = 0; s < 64; s++)
        word = word << 1 | (row[site[s] / 64] >> site[s] % 64 & 1);
    return word;
}

static genotype_word_t gather_genotypes(const cohort_t *cohort, const uint32_t haplotype[2],
                                        const size_t site[64])
{
    uint64_t first = gather_bits(cohort, cohort->allele, haplotype[0], site);
    uint64_t second = gather_bits(cohort, cohort->allele, haplotype[1], site);
    uint64_t called = ~(gather_bits(cohort, cohort->missing, haplotype[0], site) |
                        gather_bits(cohort, cohort->missing, haplotype[1], site));
    return (genotype_word_t){(first ^ second) & called, first & second, called};
}

/* The distance over some blocks, or `fallback` if too little is called in both members. */
static double measure_distance(const site_sample_t *self, size_t first, size_t second, size_t block,
                               size_t block_count, double fallback)
{
    const genotype_word_t *word = self->word + block * self->block_words;
    size_t stride = SITE_SAMPLE_BLOCKS * self->block_words;
    bits_counts_t counts = self->kernels->compare(word + first * stride, word + second * stride,
                                                  block_count * self->block_words);
    if (counts.called < MIN_SHARED_CALLS * block_count / SITE_SAMPLE_BLOCKS)
        return fallback;
    return (first == second ? 1 : 0.5) * counts.mismatches / counts.called;
}

double site_sample_compute_distance(const site_sample_t *self, size_t first, size_t second)
{
    return measure_distance(self, first, second, 0, SITE_SAMPLE_BLOCKS, self->mean_distance);
}

double site_sample_estimate_distance(const site_sample_t *self, size_t first, size_t second)
{
    size_t stride = SITE_SAMPLE_BLOCKS * self->block_words / COARSE_STEP;
    bits_counts_t counts = self->kernels->compare(self->coarse_word + first * stride,
                                                  self->coarse_word + second * stride, stride);
    return counts.called > 0 ? 0.5 * counts.mismatches / counts.called : 0;
}

/* The mean is NaN if the member has too few calls in common with each of the others. */
static distance_summary_t summarize_distances(const site_sample_t *self, size_t member)
{
    double distance[SUMMARIZED_DISTANCES], sum = 0;
    size_t other_count = self->member_count - 1, count = 0;
    size_t requested = min_size(other_count, SUMMARIZED_DISTANCES);
    for (size_t k = 0; k < requested; k++) {
        size_t other = (member + 1 + k * other_count / requested) % self->member_count;
        distance[count] = measure_distance(self, member, other, 0, SITE_SAMPLE_BLOCKS, NAN);
        if (!isnan(distance[count]))
            sum += distance[count++];
    }
    if (count == 0)
        return (distance_summary_t){.mean = NAN};
    stats_sort(distance, count);
    return (distance_summary_t){sum / (double)count, stats_quantile(distance, count, 0.25),
                                distance[count - 1]};
}

/* Leaves no members if no two of them differ. */
static void summarize_members(site_sample_t *self)
{
    size_t known_count = 0;
    double sum = 0;
    for (size_t i = 0; i < self->member_count; i++) {
        self->summary[i] = summarize_distances(self, i);
        known_count += !isnan(self->summary[i].mean);
        sum += isnan(self->summary[i].mean) ? 0 : self->summary[i].mean;
    }
    double mean = self->mean_distance = sum / (double)max_size(known_count, 1);
    for (size_t i = 0; i < self->member_count; i++)
        if (isnan(self->summary[i].mean))
            self->summary[i] = (distance_summary_t){mean, mean, mean};
    if (sum == 0)
        self->member_count = 0;
}

status_t site_sample_build(site_sample_t *self, const cohort_t *cohort, const uint32_t *individual,
                           size_t member_count, arena_t *arena, error_info_t *error)
{
    *self = (site_sample_t){.kernels = ISA_SELECT(bits_kernels, isa_get_best())};
    if (!cohort->joint || member_count < 2)
        return STATUS_OK;
    uint32_t *haplotype = arena_array(arena, uint32_t, 2 * member_count);
    size_t *storage = arena_array(arena, size_t, 64 * MAX_EXAMINED_WORDS);
    if (arena->failed)
        return set_memory_error(error);
    double called_bp = 0;
    for (size_t i = 0; i < member_count; i++) {
        haplotype[2 * i] = 2 * individual[i];
        haplotype[2 * i + 1] = 2 * individual[i] + 1;
        called_bp = fmax(called_bp, cohort->individual[individual[i]].called_bp);
    }

    uint32_t counted[2 * MAX_COUNTED_MEMBERS];
    size_t counted_count = 2 * min_size(member_count, MAX_COUNTED_MEMBERS);
    for (size_t h = 0; h < counted_count; h++)
        counted[h] = haplotype[h * 2 * member_count / counted_count];
    sites_t sites = find_common_sites(cohort, counted, counted_count, storage);
    size_t maximum = member_count > LARGE_COHORT ? MAX_SITES_LARGE : MAX_SITES;
    self->block_words = min_size(sites.count, maximum) / BLOCK_UNIT;
    if (self->block_words == 0)
        return STATUS_OK;
    thin_sites(&sites, self->block_words * BLOCK_UNIT);
    self->per_base = sites.in_genome / called_bp;

    size_t words = sites.count / 64;
    self->word = arena_array(arena, genotype_word_t, member_count * words);
    self->coarse_word = arena_array(arena, genotype_word_t, member_count * words / COARSE_STEP);
    self->summary = arena_array(arena, distance_summary_t, member_count);
    if (arena->failed)
        return set_memory_error(error);
    for (size_t i = 0; i < member_count; i++)
        for (size_t k = 0; k < words; k++)
            self->word[i * words + k] =
                gather_genotypes(cohort, haplotype + 2 * i, sites.site + 64 * k);
    for (size_t k = 0; k < member_count * words / COARSE_STEP; k++)
        self->coarse_word[k] = self->word[k * COARSE_STEP];
    self->member_count = member_count;
    summarize_members(self);
    self->differences = sites.in_genome * self->mean_distance;
    for (size_t c = 0; c < cohort->contig_count && cohort->has_marker_data; c++)
        self->differences +=
            UNLISTED_DIFFERENCES_PER_BP * (cohort->contig[c].end - cohort->contig[c].start);
    return STATUS_OK;
}

void site_sample_add_contrast(const site_sample_t *self, size_t first, size_t second, double weight,
                              double sum[SITE_SAMPLE_BLOCKS])
{
    double overall = site_sample_compute_distance(self, first, second);
    for (size_t b = 0; b < SITE_SAMPLE_BLOCKS; b++)
        sum[b] += weight * measure_distance(self, first, second, b, 1, overall);
}

excess_t contrast_compute_excess(const contrast_t *self)
{
    double near = 0, far = 0, squares = 0;
    for (size_t b = 0; b < SITE_SAMPLE_BLOCKS; b++) {
        near += self->near[b];
        far += self->far[b];
    }
    if (far == 0)
        return (excess_t){0, INFINITY};
    for (size_t b = 0; b < SITE_SAMPLE_BLOCKS; b++)
        squares += pow(self->near[b] - self->far[b] * near / far, 2);
    return (excess_t){1 - near / far,
                      sqrt(squares * SITE_SAMPLE_BLOCKS / (SITE_SAMPLE_BLOCKS - 1)) / far};
}

excess_t site_sample_compute_excess(const site_sample_t *self, const contrast_t *contrast)
{
    excess_t excess = contrast_compute_excess(contrast);
    excess.standard_error *= hypot(1, LINKED_DIFFERENCES / self->differences);
    return excess;
}

/* Up to SITE_SAMPLE_FST_MEMBERS of a set, evenly spaced. */
typedef struct {
    size_t count;
    uint32_t member[SITE_SAMPLE_FST_MEMBERS];
} subsample_t;

static subsample_t take_subsample(const uint32_t *member, size_t count)
{
    subsample_t chosen = {.count = min_size(count, SITE_SAMPLE_FST_MEMBERS)};
    for (size_t i = 0; i < chosen.count; i++)
        chosen.member[i] = member[i * count / chosen.count];
    return chosen;
}

static void add_diversity(const site_sample_t *self, const subsample_t *set,
                          double sum[SITE_SAMPLE_BLOCKS])
{
    if (set->count == 1)
        site_sample_add_contrast(self, set->member[0], set->member[0], 0.5, sum);
    for (size_t i = 1; i < set->count; i++)
        for (size_t j = 0; j < i; j++)
            site_sample_add_contrast(self, set->member[i], set->member[j],
                                     1.0 / (set->count * (set->count - 1)), sum);
}

excess_t site_sample_compute_fst(const site_sample_t *self, const uint32_t *first,
                                 size_t first_count, const uint32_t *second, size_t second_count)
{
    subsample_t a = take_subsample(first, first_count), b = take_subsample(second, second_count);
    contrast_t contrast = {};
    add_diversity(self, a.count == 1 && b.count > 1 ? &b : &a, contrast.near);
    add_diversity(self, b.count == 1 && a.count > 1 ? &a : &b, contrast.near);
    for (size_t i = 0; i < a.count; i++)
        for (size_t j = 0; j < b.count; j++)
            site_sample_add_contrast(self, a.member[i], b.member[j], 1.0 / (a.count * b.count),
                                     contrast.far);
    return site_sample_compute_excess(self, &contrast);
}
