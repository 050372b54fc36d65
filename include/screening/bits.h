/* Counting over rows of bits: the inner loops of screening, compiled per instruction set for the
 * sake of its population count. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/isa.h"

/* One individual's genotypes at 64 sites. The first two are 0 where nothing is called. */
typedef struct {
    uint64_t heterozygous, homozygous_alt, called;
} genotype_word_t;

typedef struct {
    uint32_t called;     /* sites called in both individuals */
    uint32_t mismatches; /* twice the expected number at which one allele from each differs */
} bits_counts_t;

typedef struct {
    /* count[w] = the bits in [bound[w], bound[w + 1]) at which two rows differ. */
    void (*count_differences)(const uint64_t *first, const uint64_t *second, const size_t *bound,
                              size_t window_count, uint32_t *count);

    bits_counts_t (*compare)(const genotype_word_t *first, const genotype_word_t *second,
                             size_t word_count);
} bits_kernels_t;

ISA_DECLARE(bits_kernels_t, bits_kernels);
