#include "dataset/allele_stats.h"

#include <math.h>

#include "dataset/bits.h"

static constexpr int SAMPLED_WORDS = 64;

/* The sites of a word whose genotypes, whatever their phase, are those of the next. */
static uint64_t twin_sites(const dataset_t *data, size_t word)
{
    size_t row_words = dataset_row_words(data);
    uint64_t differ = 0;
    for (size_t i = 0; i < data->head.sample_count; i++) {
        size_t at = 2 * i * row_words + word;
        uint64_t either = data->allele[at] | data->allele[at + row_words];
        uint64_t both = data->allele[at] & data->allele[at + row_words];
        uint64_t absent = data->missing != nullptr ? data->missing[at] : 0;
        differ |= ((either ^ either >> 1) | (both ^ both >> 1)) & ~(absent | absent >> 1);
    }
    return ~differ;
}

allele_stats_t compute_allele_stats(const dataset_t *data)
{
    size_t row_words = dataset_row_words(data), row_count = 2 * data->head.sample_count;
    double sites = 0, fixed = 0, polymorphic = 0, singletons = 0, twins = 0, calls = 0;
    for (size_t word = 0; word < row_words; word += 1 + row_words / SAMPLED_WORDS) {
        uint64_t valid = bits_within(word, 0, data->head.site_count);
        uint64_t once[2] = {}, twice[2] = {}; /* the sites with so many copies of each allele */
        for (size_t at = word; at < row_count * row_words; at += row_words) {
            uint64_t called = valid & ~(data->missing != nullptr ? data->missing[at] : 0);
            uint64_t has[2] = {called & ~data->allele[at], data->allele[at]};
            for (size_t k = 0; k < 2; k++) {
                twice[k] |= once[k] & has[k];
                once[k] |= has[k];
            }
            calls += __builtin_popcountll(called);
        }
        sites += __builtin_popcountll(valid);
        fixed += __builtin_popcountll(once[1] & ~once[0]);
        polymorphic += __builtin_popcountll(once[0] & once[1]);
        twins += __builtin_popcountll(once[0] & once[1] & twin_sites(data, word));
        singletons += __builtin_popcountll(once[0] & once[1] & ~(twice[0] & twice[1]));
    }
    sites = fmax(sites, 1);
    polymorphic = fmax(polymorphic, 1);
    return (allele_stats_t){fixed / sites, singletons / polymorphic, twins / polymorphic,
                            calls / sites};
}
