#include "cohort/spacing.h"

#include <math.h>
#include <string.h>

site_cursor_t cursor_start(const cohort_builder_t *builder, const source_t *source, size_t contig)
{
    const dataset_contig_t *file_contig = &source->data.contig[contig];
    site_cursor_t cursor = {.contig = source->contig[contig], .before = builder->allowed_before};
    cursor.allowed = spans_view(&builder->allowed, cursor.contig, 0, POSITION_MAX);
    if (cursor.allowed.count > 0)
        cursor.before += cursor.allowed.span - builder->allowed.span;
    if (file_contig->site_count > 0) {
        cursor.site = source->data.position + file_contig->first_site;
        cursor.end = cursor.site + file_contig->site_count;
    }
    cursor.allowed_bp = cursor.before[0];
    return cursor;
}

/* A float's exponent and first two binary digits are a logarithm in quarter octaves. */
size_t spacing_get_bin(double bases)
{
    float rounded = bases < 1 ? 1 : bases;
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    return (bits >> 21) - 127 * SPACING_BINS_PER_OCTAVE;
}

static double get_bin_start(size_t bin)
{
    size_t octave = bin / SPACING_BINS_PER_OCTAVE, quarter = bin % SPACING_BINS_PER_OCTAVE;
    return ldexp(1 + (double)quarter / SPACING_BINS_PER_OCTAVE, octave);
}

void spacing_measure(spacing_t *self, const cohort_builder_t *builder, const source_t *source)
{
    for (size_t c = 0; c < source->data.head.contig_count; c++) {
        if (source->data.contig[c].site_count < 2)
            continue;
        site_cursor_t cursor = cursor_start(builder, source, c);
        double distance;
        for (cursor_next(&cursor, &distance); cursor_next(&cursor, &distance); self->total++) {
            size_t bin = spacing_get_bin(distance);
            self->count[bin]++;
            self->bases[bin] += distance;
            self->max_bp = distance > self->max_bp ? distance : self->max_bp;
        }
    }
}

double spacing_get_quantile(const spacing_t *self, double fraction)
{
    size_t bin = SPACING_BINS - 1;
    double remaining = fraction * self->total;
    for (; bin > 0 && self->count[bin] <= remaining; bin--)
        remaining -= self->count[bin];
    double within = self->count[bin] > 0 ? remaining / self->count[bin] : 0;
    return get_bin_start(bin + 1) - within * (get_bin_start(bin + 1) - get_bin_start(bin));
}

/* In such a tail k ln(X_k / X_k+1), for the k-th longest X_k, is exponential with mean `index`. */
double spacing_find_break(const spacing_t *self, double from, double index)
{
    double lowest = INFINITY, above = 0, count = 0;
    for (size_t bin = SPACING_BINS; bin-- > 0 && (count == 0 || above >= from);) {
        if (self->count[bin] == 0)
            continue;
        if (count > 0 && count * log(above / get_bin_start(bin + 1)) > 5 * index)
            lowest = sqrt(above * get_bin_start(bin + 1));
        above = get_bin_start(bin);
        count += self->count[bin];
    }
    return lowest;
}

distances_t spacing_sum_beyond(const spacing_t *self, double bases)
{
    distances_t beyond = {};
    for (size_t bin = SPACING_BINS; bin > 0 && get_bin_start(bin - 1) >= bases; bin--) {
        beyond.count += self->count[bin - 1];
        beyond.bases += self->bases[bin - 1];
    }
    return beyond;
}
