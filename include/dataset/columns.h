/* Rows of bits that grow by a column at a time. Files list sites, and later code reads haplotypes,
 * so this is where the genotypes are transposed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t row_count, stride; /* words between rows */
    uint64_t *words;          /* nullptr until a bit is set */
    size_t word_count;        /* of each row, so far */
    uint8_t *staged;          /* [8][row_count] the bytes of each row's next word */
    bool dirty;               /* any of those may be set */
} columns_t;

/* Each returns false if memory ran out. columns_free() is safe afterwards. */
bool columns_init(columns_t *self, size_t row_count);

/* Call after every 64th column, and after the last. */
bool columns_end_word(columns_t *self);

/* Hands over the rows, [row_count][word_count]; nullptr if they are `optional` and no bit was set.
 */
bool columns_take(columns_t *self, bool optional, uint64_t **words);

void columns_free(columns_t *self);

/* Sets the column's bit in each row whose value is from `low` to `high`. `row_count` is the one
 * given to columns_init(): as an argument, it lets the compiler see the array's size. */
static inline void columns_set(columns_t *self, size_t column, const uint8_t *restrict value,
                               size_t row_count, uint8_t low, uint8_t high)
{
    uint8_t *restrict staged = self->staged + column % 64 / 8 * row_count, bit = 1 << column % 8;
    for (size_t row = 0; row < row_count; row++) /* a branch would be mispredicted */
        staged[row] |= bit & -(value[row] >= low && value[row] <= high);
    self->dirty = true;
}
