#include "tmrca/rows.h"

rows_t rows_at_stride(uint32_t start, uint32_t end, uint32_t stride)
{
    size_t count = end / stride - start / stride;
    uint32_t first = count > 0 ? (start / stride + 1) * stride : 0;
    return (rows_t){.count = count, .first = first, .stride = stride};
}

size_t rows_through(const rows_t *self, uint32_t position)
{
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rows_position(self, middle) <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
