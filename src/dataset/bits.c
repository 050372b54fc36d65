#include "dataset/bits.h"

#include "base/memory.h"

void bit_runs_add(bit_runs_t *self, bit_run_t run)
{
    if (run.count == 0)
        return;
    if (self->count > 0) {
        bit_run_t *last = &self->run[self->count - 1];
        if (last->from + last->count == run.from && last->to + last->count == run.to) {
            last->count += run.count;
            return;
        }
    }
    if (array_reserve(&self->run, &self->capacity, self->count + 1))
        self->run[self->count++] = run;
    else
        self->failed = true;
}

void bits_gather(uint64_t *to, const uint64_t *from, const bit_runs_t *runs)
{
    for (size_t k = 0; k < runs->count; k++) {
        bit_run_t run = runs->run[k];
        while (run.count > 0) {
            size_t count = min_size(run.count, 64 - max_size(run.from % 64, run.to % 64));
            uint64_t bits = from[run.from / 64] >> run.from % 64 & ~UINT64_C(0) >> (64 - count);
            to[run.to / 64] |= bits << run.to % 64;
            run.from += count;
            run.to += count;
            run.count -= count;
        }
    }
}

void bits_fill(uint64_t *row, size_t first, size_t end, bool value)
{
    for (size_t word = first / 64; 64 * word < end; word++) {
        uint64_t bits = bits_within(word, first, end);
        row[word] = value ? row[word] | bits : row[word] & ~bits;
    }
}

size_t bits_count(const uint64_t *row, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t word = first / 64; 64 * word < end; word++)
        count += __builtin_popcountll(row[word] & bits_within(word, first, end));
    return count;
}

size_t bits_count_heterozygous(const uint64_t *allele, const uint64_t *missing, size_t row_words,
                               size_t sample)
{
    size_t count = 0;
    for (size_t word = 2 * sample * row_words; word < (2 * sample + 1) * row_words; word++) {
        uint64_t absent = missing == nullptr ? 0 : missing[word] | missing[word + row_words];
        count += __builtin_popcountll((allele[word] ^ allele[word + row_words]) & ~absent);
    }
    return count;
}
