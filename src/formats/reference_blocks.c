#include "formats/reference_blocks.h"

/* Well below the distance over which a coalescence time lasts, and long enough that scattered
 * missing calls take little memory. */
static constexpr int WINDOW_BP = 256;

static bool is_uncalled(const uint8_t *call, size_t sample)
{
    return call[2 * sample] == CALL_MISSING || call[2 * sample + 1] == CALL_MISSING;
}

static void close_window(reference_blocks_t *self)
{
    for (size_t i = 0; self->any_uncalled && i < self->builder->data.head.sample_count; i++) {
        self->window.fraction = (float)self->uncalled_bp[i] / (float)self->listed_bp;
        spans_add(&self->builder->uncalled[i], self->window);
        self->uncalled_bp[i] = 0;
    }
    self->listed_bp = 0;
    self->any_uncalled = false;
}

static void add_to_window(reference_blocks_t *self, span_t bases, const uint8_t *call,
                          bool any_uncalled)
{
    if (bases.contig != self->window.contig || bases.start < self->window.end ||
        bases.end - self->window.start > WINDOW_BP)
        close_window(self);
    if (self->listed_bp == 0)
        self->window = bases;
    self->window.end = bases.end;
    self->listed_bp += bases.end - bases.start;
    self->any_uncalled |= any_uncalled;
    for (size_t i = 0; any_uncalled && i < self->builder->data.head.sample_count; i++)
        self->uncalled_bp[i] += is_uncalled(call, i) ? bases.end - bases.start : 0;
}

void reference_blocks_add(reference_blocks_t *self, span_t bases, const uint8_t *call,
                          bool reference)
{
    span_t last = self->last;
    if (!reference && self->reference_bp == 0)
        return;
    bool follows =
        bases.contig == last.contig && bases.start >= last.start && bases.start <= last.end;
    if (follows)
        bases.start = last.end;
    if (bases.start >= bases.end)
        return;
    self->last = bases;
    self->last.start = follows ? last.start : bases.start;
    if (reference) {
        self->reference_bp += bases.end - bases.start;
        self->contiguous_bp += bases.end - bases.start - !follows;
    }
    size_t sample_count = self->builder->data.head.sample_count, uncalled_count = 0;
    for (size_t i = 0; i < sample_count; i++)
        uncalled_count += is_uncalled(call, i);
    if (uncalled_count == sample_count)
        return;
    spans_add(&self->builder->called, bases);
    add_to_window(self, bases, call, uncalled_count > 0);
}

bool reference_blocks_finish(reference_blocks_t *self)
{
    close_window(self);
    return self->reference_bp > self->builder->data.head.site_count &&
           2 * self->contiguous_bp > self->reference_bp;
}
