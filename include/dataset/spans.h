/* Sets of bases across a genome, as lists of ranges. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Positions are 32-bit, with a margin for a step past the last. */
#define POSITION_MAX UINT32_C(4000000000)

/* A fraction of the bases of (start, end] is in the set. Below 1, which ones is not known. */
typedef struct {
    uint32_t contig, start, end;
    float fraction;
} span_t;

/* Zero-initialise. Ordered by contig and start, and disjoint, except between spans_add() out of
 * order and spans_normalise(). After several operations, test `failed` once. */
typedef struct {
    size_t count;
    size_t capacity; /* 0 if the array is borrowed */
    span_t *span;
    bool failed; /* memory ran out, here or in an operand */
} spans_t;

/* Appends a span unless it is empty, joining it to the last where they touch. */
void spans_add(spans_t *self, span_t span);

/* Adds each of the other list's spans. */
void spans_append(spans_t *self, const spans_t *other);

/* Every base of so many contigs. */
spans_t spans_everything(size_t contig_count);

/* Sorts, and gives the bases of an overlap to the span that starts first. */
void spans_normalise(spans_t *self);

/* Fractions multiply. Both cost the two lists' lengths. */
void spans_intersect(spans_t *self, const spans_t *other);
void spans_subtract(spans_t *self, const spans_t *other);

/* The first span that ends at `position` of `contig` or later, or `count`. The search starts at
 * `from`, which must not be past the answer, and costs the logarithm of the distance. */
size_t spans_seek(const spans_t *self, size_t from, uint32_t contig, uint32_t position);

/* Borrows the spans that overlap (start, end], uncut. */
spans_t spans_view(const spans_t *self, uint32_t contig, uint32_t start, uint32_t end);

/* Sets before[k], for k up to and including `count`, to the bases in the spans before k. */
void spans_accumulate(const spans_t *self, double *before);

double spans_bases(const spans_t *self);

void spans_free(spans_t *self);

static inline double span_bases(span_t span)
{
    return (double)(span.end - span.start) * span.fraction;
}

/* The bases in the set up to a position, where `k` is what spans_seek() gave for it. */
static inline double spans_bases_to(const spans_t *self, const double *before, size_t k,
                                    uint32_t contig, uint32_t position)
{
    if (k == self->count || self->span[k].contig != contig || self->span[k].start >= position)
        return before[k];
    return before[k] + (double)(position - self->span[k].start) * self->span[k].fraction;
}

/* How many of `count` increasing positions are at most `limit`. */
static inline size_t positions_up_to(const uint32_t *position, size_t count, uint32_t limit)
{
    size_t low = 0;
    while (count > 0) {
        size_t half = count / 2;
        bool within = position[low + half] <= limit;
        low = within ? low + half + 1 : low;
        count = within ? count - half - 1 : half;
    }
    return low;
}
