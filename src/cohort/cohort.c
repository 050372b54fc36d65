/* What may be asked of a cohort once it is built. */
#include <stdlib.h>
#include <string.h>

#include "cohort/called.h"
#include "dataset/bits.h"

size_t cohort_site_after(const cohort_t *self, size_t contig, uint32_t position)
{
    const contig_t *entry = &self->contig[contig];
    return entry->first_site +
           (entry->site_count == 0
                ? 0
                : positions_up_to(self->position + entry->first_site, entry->site_count, position));
}

double cohort_called_bp(const cohort_t *self, size_t contig, uint32_t start, uint32_t end)
{
    const spans_t *called = &self->state->called;
    if (start >= end)
        return 0;
    size_t first = spans_seek(called, 0, contig, start);
    size_t last = spans_seek(called, first, contig, end);
    return spans_bases_to(called, self->state->before, last, contig, end) -
           spans_bases_to(called, self->state->before, first, contig, start);
}

/* Counts the set bits in each of a word's 64 columns. The counts are kept bit-sliced, one word
 * for each binary digit, so that adding a row costs a few operations for all its columns. */
static void count_columns(const uint64_t *word, size_t row_words, const uint32_t *row,
                          size_t row_count, uint16_t count[64])
{
    uint64_t digit[17] = {};
    size_t digit_count = 64 - __builtin_clzll(row_count | 1);
    for (size_t k = 0; k < row_count; k++) {
        uint64_t carry = word[row[k] * row_words];
        for (size_t d = 0; d < digit_count; d++) {
            digit[d] ^= carry;
            carry &= ~digit[d];
        }
    }
    for (size_t column = 0; column < 64; column += 4) {
        uint64_t four = 0; /* the product spreads four bits over four 16-bit lanes */
        for (size_t d = 0; d < digit_count; d++)
            four |= ((digit[d] >> column & 15) * UINT64_C(0x0000200040008001) &
                     UINT64_C(0x0001000100010001))
                    << d;
        memcpy(count + column, &four, sizeof four);
    }
}

void cohort_count_alleles(const cohort_t *self, const uint32_t *haplotype, size_t haplotype_count,
                          size_t first_site, size_t count, uint16_t *called, uint16_t *alternative)
{
    for (size_t done = 0; done < count;) {
        size_t word = (first_site + done) / 64, skip = (first_site + done) % 64;
        size_t width = min_size(64 - skip, count - done);
        uint16_t carriers[64], absent[64] = {};
        count_columns(self->allele + word, self->row_words, haplotype, haplotype_count, carriers);
        if (self->missing != nullptr)
            count_columns(self->missing + word, self->row_words, haplotype, haplotype_count,
                          absent);
        for (size_t k = 0; k < width; k++) {
            alternative[done + k] = carriers[skip + k];
            called[done + k] = haplotype_count - absent[skip + k];
        }
        done += width;
    }
}

void cohort_free(cohort_t *self)
{
    struct cohort_state *state = self->state;
    if (state != nullptr) {
        for (size_t i = 0; state->sample_calls != nullptr && i < self->individual_count; i++)
            spans_free(&state->sample_calls[i].spans);
        spans_free(&state->called);
        arena_free(&state->arena);
    }
    free(state);
    *self = (cohort_t){};
}
