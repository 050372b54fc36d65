/* Rows of bits, one a site: site s is bit s % 64 of word s / 64. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Consecutive sites that move together from one row to another. */
typedef struct {
    uint32_t from, to, count;
} bit_run_t;

/* Zero-initialise. */
typedef struct {
    size_t count, capacity;
    bit_run_t *run;
    bool failed; /* memory ran out */
} bit_runs_t;

/* Appends a run, joining it to the last if it continues it. */
void bit_runs_add(bit_runs_t *self, bit_run_t run);

/* Sets in `to` the bits that the runs bring from `from`. */
void bits_gather(uint64_t *to, const uint64_t *from, const bit_runs_t *runs);

/* Each of these works on the sites [first, end). */
void bits_fill(uint64_t *row, size_t first, size_t end, bool value);
size_t bits_count(const uint64_t *row, size_t first, size_t end);

/* The sites at which a sample's two rows differ and neither is missing; `missing` may be nullptr.
 */
size_t bits_count_heterozygous(const uint64_t *allele, const uint64_t *missing, size_t row_words,
                               size_t sample);

static inline bool bits_get(const uint64_t *row, size_t site)
{
    return row[site / 64] >> site % 64 & 1;
}

static inline void bits_set(uint64_t *row, size_t site, bool value)
{
    row[site / 64] = (row[site / 64] & ~(UINT64_C(1) << site % 64)) | (uint64_t)value << site % 64;
}

/* The bits of a word that are sites in [first, end), which the word must overlap or touch. */
static inline uint64_t bits_within(size_t word, size_t first, size_t end)
{
    uint64_t from_first = first > 64 * word ? ~UINT64_C(0) << first % 64 : ~UINT64_C(0);
    return end >= 64 * word + 64 ? from_first : from_first & ((UINT64_C(1) << end % 64) - 1);
}
