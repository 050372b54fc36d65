#include "cohort/marker_stats.h"

#include <math.h>
#include <stdlib.h>

#include "cohort/spacing.h"

static constexpr size_t LINKAGE_WORDS = 96;
static constexpr size_t LINKAGE_SAMPLES = 1024;
static constexpr double PERFECT_R2 = 0.98;

/* Closer pairs may come from one multinucleotide mutation or one misalignment. */
static constexpr double MIN_LAG_BP = 20;
static constexpr double MAX_LAG_BP = 400;
/* Bounds on the words of genotypes read, and on the sites visited. */
static constexpr size_t CLUSTERING_WORD_BUDGET = 4 << 20;
static constexpr size_t CLUSTERING_MAX_WORDS = 4096;

/* One site's genotypes as rows of bits over samples: dosage = first + second. */
typedef struct {
    uint64_t first[LINKAGE_SAMPLES / 64], second[LINKAGE_SAMPLES / 64],
        called[LINKAGE_SAMPLES / 64];
} site_column_t;

static void transpose_word(const dataset_t *data, size_t word, size_t sample_count,
                           site_column_t column[64])
{
    size_t row_words = dataset_row_words(data);
    for (size_t site = 0; site < 64; site++)
        column[site] = (site_column_t){};
    for (size_t i = 0; i < sample_count; i++) {
        size_t index = 2 * i * row_words + word;
        uint64_t called = data->missing != nullptr ? ~data->missing[index] : UINT64_MAX;
        uint64_t first = data->allele[index], second = data->allele[index + row_words];
        for (size_t site = 0; site < 64; site++) {
            column[site].first[i / 64] |= (first >> site & 1) << i % 64;
            column[site].second[i / 64] |= (second >> site & 1) << i % 64;
            column[site].called[i / 64] |= (called >> site & 1) << i % 64;
        }
    }
}

static double sum_products(const site_column_t *a, const site_column_t *b, size_t word,
                           uint64_t called)
{
    return __builtin_popcountll(a->first[word] & b->first[word] & called) +
           __builtin_popcountll(a->first[word] & b->second[word] & called) +
           __builtin_popcountll(a->second[word] & b->first[word] & called) +
           __builtin_popcountll(a->second[word] & b->second[word] & called);
}

static double sum_dosages(const site_column_t *site, size_t word, uint64_t called)
{
    return __builtin_popcountll(site->first[word] & called) +
           __builtin_popcountll(site->second[word] & called);
}

static void add_pair(pair_linkage_t *self, const site_column_t *a, const site_column_t *b,
                     size_t sample_count)
{
    double n = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t word = 0; word < divide_up(sample_count, 64); word++) {
        uint64_t called = a->called[word] & b->called[word];
        n += __builtin_popcountll(called);
        x += sum_dosages(a, word, called);
        y += sum_dosages(b, word, called);
        xx += sum_products(a, a, word, called);
        yy += sum_products(b, b, word, called);
        xy += sum_products(a, b, word, called);
    }
    double variances = (n * xx - x * x) * (n * yy - y * y), covariance = n * xy - x * y;
    if (variances <= 0)
        return;
    double r2 = covariance * covariance / variances;
    self->mean_r2 += (r2 - self->mean_r2) / ++self->pair_count;
    self->perfect_count += r2 > PERFECT_R2;
}

/* Each sampled word of sites is compared with the word half the file away. */
status_t measure_linkage_contrast(linkage_contrast_t *self, const dataset_t *data,
                                  error_info_t *error)
{
    *self = (linkage_contrast_t){};
    size_t sample_count = min_size(data->head.sample_count, LINKAGE_SAMPLES);
    size_t half_words = data->head.site_count / 64 / 2;
    site_column_t(*column)[64] = malloc(2 * sizeof *column);
    if (column == nullptr)
        return set_memory_error(error);
    for (size_t word = 0; word < half_words; word += 1 + 2 * half_words / LINKAGE_WORDS) {
        for (size_t half = 0; half < 2; half++)
            transpose_word(data, word + half * half_words, sample_count, column[half]);
        for (size_t half = 0; half < 2; half++)
            for (size_t site = 1; site < 64; site++) {
                const site_column_t *current = &column[half][site];
                add_pair(&self->adjacent, current, current - 1, sample_count);
                add_pair(&self->distant, current, &column[1 - half][site - 1], sample_count);
            }
    }
    free(column);
    return STATUS_OK;
}

/* Sites with at least one and at least two alternative alleles, in even and in odd samples. */
typedef struct {
    uint64_t once[2], twice[2];
} carrier_word_t;

static void count_carriers(const dataset_t *data, size_t word_count, carrier_word_t *carriers)
{
    for (size_t row = 0; row < 2 * data->head.sample_count; row++) {
        const uint64_t *allele = data->allele + row * dataset_row_words(data);
        size_t group = row / 2 % 2;
        for (size_t word = 0; word < word_count; word++) {
            carriers[word].twice[group] |= carriers[word].once[group] & allele[word];
            carriers[word].once[group] |= allele[word];
        }
    }
}

/* The group, 0 or 1, that has the site's only alternative allele; otherwise -1. */
static int find_singleton_group(const carrier_word_t *carriers, size_t site)
{
    const carrier_word_t *word = &carriers[site / 64];
    uint64_t singletons = (word->once[0] ^ word->once[1]) & ~(word->twice[0] | word->twice[1]);
    return singletons >> site % 64 & 1 ? (int)(word->once[1] >> site % 64 & 1) : -1;
}

/* The coordinates of one group's singletons, and the range of them that is within the lags. */
typedef struct {
    double *coordinate;
    size_t count, near_first, near_end;
} singleton_list_t;

static size_t count_near(singleton_list_t *self, double coordinate)
{
    while (self->near_end < self->count &&
           coordinate - self->coordinate[self->near_end] > MIN_LAG_BP)
        self->near_end++;
    while (self->near_first < self->near_end &&
           coordinate - self->coordinate[self->near_first] > MAX_LAG_BP)
        self->near_first++;
    return self->near_end - self->near_first;
}

status_t measure_singleton_clustering(singleton_clustering_t *self, const cohort_builder_t *builder,
                                      const source_t *source, double max_distance_bp,
                                      error_info_t *error)
{
    const dataset_t *data = &source->data;
    size_t word_count = min_size(min_size(dataset_row_words(data), CLUSTERING_MAX_WORDS),
                                 CLUSTERING_WORD_BUDGET / data->head.sample_count);
    arena_t arena = {};
    carrier_word_t *carriers = arena_array(&arena, carrier_word_t, word_count);
    singleton_list_t list[2] = {{.coordinate = arena_array(&arena, double, 64 * word_count)},
                                {.coordinate = arena_array(&arena, double, 64 * word_count)}};
    if (arena.failed) {
        arena_free(&arena);
        return set_memory_error(error);
    }
    count_carriers(data, word_count, carriers);
    double coordinate = 0, pair_count = 0;
    for (size_t c = 0; c < data->head.contig_count; c++) {
        if (data->contig[c].site_count < 2 || data->contig[c].first_site >= 64 * word_count)
            continue;
        site_cursor_t cursor = cursor_start(builder, source, c);
        double distance;
        for (cursor_next(&cursor, &distance); cursor_next(&cursor, &distance);) {
            size_t site = cursor.site - 1 - data->position;
            if (site >= 64 * word_count)
                break;
            coordinate += distance <= max_distance_bp ? distance : MAX_LAG_BP;
            int group = find_singleton_group(carriers, site);
            if (group < 0)
                continue;
            pair_count += (double)count_near(&list[1 - group], coordinate);
            list[group].coordinate[list[group].count++] = coordinate;
        }
    }
    double product = (double)list[0].count * (double)list[1].count;
    *self = (singleton_clustering_t){pair_count,
                                     2 * product * (MAX_LAG_BP - MIN_LAG_BP) / fmax(coordinate, 1)};
    arena_free(&arena);
    return STATUS_OK;
}
