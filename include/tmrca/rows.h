/* The positions along one contig at which something is reported: listed, or evenly spaced. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t count;
    const uint32_t *listed; /* [count] increasing; or nullptr for first, first + stride, ... */
    uint32_t first, stride;
} rows_t;

/* The multiples of `stride` in (start, end]. */
rows_t rows_at_stride(uint32_t start, uint32_t end, uint32_t stride);

/* How many rows lie at or before `position`. */
size_t rows_through(const rows_t *self, uint32_t position);

static inline uint32_t rows_position(const rows_t *self, size_t row)
{
    return self->listed != nullptr ? self->listed[row] : self->first + (uint32_t)row * self->stride;
}
