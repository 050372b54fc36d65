#include "dataset/spans.h"

#include <stdlib.h>

#include "base/memory.h"

static constexpr int RADIX_BITS = 12;
static constexpr int RADIX = 1 << RADIX_BITS;

/* Orders positions across contigs. */
static uint64_t make_key(uint32_t contig, uint32_t position)
{
    return (uint64_t)contig << 32 | position;
}

static inline void append(spans_t *self, span_t span)
{
    if (span.start >= span.end || !(span.fraction > 0))
        return;
    if (self->count > 0) {
        span_t *last = &self->span[self->count - 1];
        if (last->end == span.start && last->contig == span.contig &&
            last->fraction == span.fraction) {
            last->end = span.end;
            return;
        }
    }
    if (array_reserve(&self->span, &self->capacity, self->count + 1))
        self->span[self->count++] = span;
    else
        self->failed = true;
}

void spans_add(spans_t *self, span_t span)
{
    append(self, span);
}

void spans_append(spans_t *self, const spans_t *other)
{
    self->failed |= other->failed;
    for (size_t k = 0; k < other->count; k++)
        append(self, other->span[k]);
}

spans_t spans_everything(size_t contig_count)
{
    spans_t all = {};
    for (size_t c = 0; c < contig_count; c++)
        append(&all, (span_t){c, 0, POSITION_MAX, 1});
    return all;
}

/* A stable pass of a radix sort, by one digit of the start or of the contig. */
static void sort_by_digit(span_t *to, const span_t *from, size_t count, unsigned shift)
{
    size_t next[RADIX] = {};
    for (size_t k = 0; k < count; k++)
        next[(make_key(from[k].contig, from[k].start) >> shift) % RADIX]++;
    for (size_t digit = 0, total = 0; digit < RADIX; digit++) {
        total += next[digit];
        next[digit] = total - next[digit];
    }
    for (size_t k = 0; k < count; k++)
        to[next[(make_key(from[k].contig, from[k].start) >> shift) % RADIX]++] = from[k];
}

/* With qsort, a shuffled mask of a million intervals would take longer than its fit. */
static void sort_by_start(spans_t *self)
{
    uint64_t used_bits = 0;
    for (size_t k = 0; k < self->count; k++)
        used_bits |= make_key(self->span[k].contig, self->span[k].start);
    span_t *buffer = calloc(self->count, sizeof *buffer);
    self->failed |= buffer == nullptr;
    for (unsigned shift = 0; buffer != nullptr && shift < 64 && used_bits >> shift != 0;
         shift += RADIX_BITS) {
        shift += __builtin_ctzll(used_bits >> shift);
        sort_by_digit(buffer, self->span, self->count, shift);
        span_t *sorted = buffer;
        buffer = self->span;
        self->span = sorted;
        self->capacity = self->count;
    }
    free(buffer);
}

void spans_normalise(spans_t *self)
{
    bool sorted = true, disjoint = true;
    for (size_t k = 1; k < self->count; k++) {
        const span_t *last = &self->span[k - 1];
        uint64_t start = make_key(self->span[k].contig, self->span[k].start);
        sorted &= make_key(last->contig, last->start) <= start;
        disjoint &= make_key(last->contig, last->end) <= start;
    }
    if (disjoint)
        return;
    if (!sorted)
        sort_by_start(self);
    size_t count = self->count;
    self->count = 0;
    for (size_t k = 0; k < count; k++) {
        span_t span = self->span[k];
        const span_t *last = self->count > 0 ? &self->span[self->count - 1] : nullptr;
        if (last != nullptr && last->contig == span.contig && last->end > span.start)
            span.start = last->end;
        append(self, span);
    }
}

/* Scales each base of `self` by outside + slope x (its fraction in `other`). */
static void combine(spans_t *self, const spans_t *other, float outside, float slope)
{
    spans_t result = {.failed = self->failed || other->failed};
    size_t k = 0;
    for (size_t i = 0; i < self->count; i++) {
        span_t rest = self->span[i];
        uint64_t end = make_key(rest.contig, rest.end);
        if (k < other->count && make_key(other->span[k].contig, other->span[k].end) <=
                                    make_key(rest.contig, rest.start))
            k = spans_seek(other, k + 1, rest.contig, rest.start + 1);
        for (; k < other->count; k++) {
            span_t cut = other->span[k];
            if (make_key(cut.contig, cut.start) >= end)
                break;
            uint32_t from = cut.start > rest.start ? cut.start : rest.start;
            uint32_t to = cut.end < rest.end ? cut.end : rest.end;
            append(&result, (span_t){rest.contig, rest.start, from, rest.fraction * outside});
            append(&result, (span_t){rest.contig, from, to,
                                     rest.fraction * (outside + slope * cut.fraction)});
            rest.start = to;
            if (cut.end > rest.end)
                break;
        }
        rest.fraction *= outside;
        append(&result, rest);
    }
    spans_free(self);
    *self = result;
}

void spans_intersect(spans_t *self, const spans_t *other)
{
    combine(self, other, 0, 1);
}

void spans_subtract(spans_t *self, const spans_t *other)
{
    combine(self, other, 1, -1);
}

size_t spans_seek(const spans_t *self, size_t from, uint32_t contig, uint32_t position)
{
    const span_t *span = self->span;
    uint64_t target = make_key(contig, position);
    size_t high = from;
    for (size_t step = 1;
         high < self->count && make_key(span[high].contig, span[high].end) < target; step *= 2) {
        from = high + 1;
        high += step;
    }
    for (high = min_size(high, self->count); from < high;) {
        size_t middle = from + (high - from) / 2;
        bool before = make_key(span[middle].contig, span[middle].end) < target;
        from = before ? middle + 1 : from;
        high = before ? high : middle;
    }
    return from;
}

spans_t spans_view(const spans_t *self, uint32_t contig, uint32_t start, uint32_t end)
{
    if (self->count == 0 || start >= end)
        return (spans_t){};
    /* Most scaffolds of a draft assembly have one span, so the search usually ends at once. */
    size_t guess = min_size(contig, self->count);
    bool is_before = guess > 0 && self->span[guess - 1].contig < contig;
    size_t first = spans_seek(self, is_before ? guess : 0, contig, start + 1);
    size_t last = spans_seek(self, first, contig, end);
    if (last < self->count && self->span[last].contig == contig && self->span[last].start < end)
        last++;
    return (spans_t){.count = last - first, .span = self->span + first};
}

void spans_accumulate(const spans_t *self, double *before)
{
    before[0] = 0;
    for (size_t k = 0; k < self->count; k++)
        before[k + 1] = before[k] + span_bases(self->span[k]);
}

double spans_bases(const spans_t *self)
{
    double total = 0;
    for (size_t k = 0; k < self->count; k++)
        total += span_bases(self->span[k]);
    return total;
}

void spans_free(spans_t *self)
{
    if (self->capacity > 0)
        free(self->span);
    *self = (spans_t){};
}
