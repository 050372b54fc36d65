#include "screening/bits.h"

/* Each count is the difference of two running totals, so a row is read once. */
static void count_differences(const uint64_t *first, const uint64_t *second, const size_t *bound,
                              size_t window_count, uint32_t *count)
{
    size_t word = bound[0] / 64;
    uint32_t whole_words = 0, before = 0;
    for (size_t w = 0; w <= window_count; w++) {
        for (; word < bound[w] / 64; word++)
            whole_words += __builtin_popcountll(first[word] ^ second[word]);
        uint32_t total = whole_words;
        if (bound[w] % 64 != 0)
            total += __builtin_popcountll((first[word] ^ second[word]) << (64 - bound[w] % 64));
        if (w > 0)
            count[w - 1] = total - before;
        before = total;
    }
}

/* Two alleles differ half the time if either individual is heterozygous, and always if they are
 * opposite homozygotes. */
static bits_counts_t compare(const genotype_word_t *first, const genotype_word_t *second,
                             size_t word_count)
{
    bits_counts_t counts = {};
    for (size_t k = 0; k < word_count; k++) {
        uint64_t called = first[k].called & second[k].called;
        uint64_t half = (first[k].heterozygous | second[k].heterozygous) & called;
        uint64_t opposite = (first[k].homozygous_alt ^ second[k].homozygous_alt) & called & ~half;
        counts.called += __builtin_popcountll(called);
        counts.mismatches += __builtin_popcountll(half) + 2 * __builtin_popcountll(opposite);
    }
    return counts;
}

const bits_kernels_t ISA_NAME(bits_kernels) = {count_differences, compare};
