#include "dataset/columns.h"

#include <stdlib.h>
#include <string.h>

bool columns_init(columns_t *self, size_t row_count)
{
    *self = (columns_t){.row_count = row_count, .staged = calloc(row_count, 8)};
    return self->staged != nullptr;
}

/* Moves the rows apart or together in place, so that the genotypes are never held twice. */
static bool set_stride(columns_t *self, size_t stride)
{
    size_t bytes = self->word_count * sizeof(uint64_t);
    for (size_t row = 1; self->words != nullptr && stride < self->stride && row < self->row_count;
         row++)
        memmove(self->words + row * stride, self->words + row * self->stride, bytes);
    size_t count = self->row_count * stride + 1;
    uint64_t *words = self->words == nullptr ? calloc(count, sizeof *words)
                                             : reallocarray(self->words, count, sizeof *words);
    if (words == nullptr)
        return false;
    for (size_t row = self->row_count; self->stride > 0 && stride > self->stride && row-- > 1;)
        memmove(words + row * stride, words + row * self->stride, bytes);
    self->words = words;
    self->stride = stride;
    return true;
}

bool columns_end_word(columns_t *self)
{
    size_t word = self->word_count, row_count = self->row_count;
    if (self->dirty || self->words != nullptr) {
        /* An odd stride spreads a column over the cache's sets. */
        if (word >= self->stride && !set_stride(self, (word + word / 2 + 8) | 1))
            return false;
        const uint8_t *restrict staged = self->staged;
        uint64_t *restrict words = self->words + word;
        for (size_t row = 0, stride = self->stride; row < row_count; row++) {
            uint64_t bits = 0;
            for (size_t byte = 0; byte < 8; byte++)
                bits |= (uint64_t)staged[byte * row_count + row] << 8 * byte;
            words[row * stride] = bits;
        }
        memset(self->staged, 0, 8 * row_count);
    }
    self->dirty = false;
    self->word_count++;
    return true;
}

bool columns_take(columns_t *self, bool optional, uint64_t **words)
{
    if ((self->words != nullptr || !optional) && !set_stride(self, self->word_count))
        return false;
    *words = self->words;
    self->words = nullptr;
    return true;
}

void columns_free(columns_t *self)
{
    free(self->words);
    free(self->staged);
    *self = (columns_t){};
}
