#include "genealogy/decoding.h"

#include <stdlib.h>

thread_draw_t *draws_create(size_t count, uint64_t seed)
{
    thread_draw_t *draw = calloc(count + 1, sizeof *draw);
    for (size_t k = 0; draw != nullptr && k < count; k++)
        draw[k].rng = rng_stream(rng_mix(seed), k);
    return draw;
}

void draws_free(thread_draw_t *draw, size_t count)
{
    for (size_t k = 0; draw != nullptr && k < count; k++)
        free(draw[k].segment);
    free(draw);
}

void draw_add(thread_draw_t *self, site_range_t reported, segment_t segment)
{
    if (segment.site >= reported.first + reported.count)
        return;
    segment.site = max_size(segment.site, reported.first);
    if (self->segment_count > 0 && self->segment[self->segment_count - 1].site == segment.site)
        self->segment_count--;
    if (array_reserve(&self->segment, &self->capacity, self->segment_count + 1))
        self->segment[self->segment_count++] = segment;
    else
        self->failed = true;
}

size_t decoding_count_sites(const decoding_t *self, size_t *max_span_sites)
{
    size_t total = 0;
    *max_span_sites = 0;
    for (size_t s = 0; s < self->span_count; s++) {
        size_t count = panel_widen(self->panel, self->span[s], DECODING_FLANK).count;
        total += count;
        *max_span_sites = max_size(*max_span_sites, count);
    }
    return total;
}

status_t decoding_deliver(const decoding_t *self, size_t span, site_range_t computed,
                          const float *value, error_info_t *error)
{
    const site_range_t requested = self->span[span];
    size_t first = max_size(requested.first, computed.first);
    size_t end = min_size(requested.first + requested.count, computed.first + computed.count);
    if (first >= end)
        return STATUS_OK;
    value += (first - computed.first) * COLUMNS * self->panel->haplotype_count;
    return self->deliver(self->context, span, first - requested.first, end - first, value, error);
}
