/* The distances between a file's sites, in bases that the masks allow. */
#pragma once

#include "cohort/cohort_builder.h"

static constexpr int SPACING_BINS_PER_OCTAVE = 4;
static constexpr int SPACING_OCTAVES = 33;
static constexpr int SPACING_BINS = SPACING_OCTAVES * SPACING_BINS_PER_OCTAVE;

/* A histogram. */
typedef struct spacing {
    size_t count[SPACING_BINS], total;
    double bases[SPACING_BINS], max_bp;
} spacing_t;

void spacing_measure(spacing_t *self, const cohort_builder_t *builder, const source_t *source);

size_t spacing_get_bin(double bases);

/* A length that at most `fraction` of the distances exceed. */
double spacing_get_quantile(const spacing_t *self, double fraction);

/* The middle of the lowest break above `from`: a range of lengths without distances that is too
 * wide for a tail falling as length^(-1 / index). INFINITY if there is none. */
double spacing_find_break(const spacing_t *self, double from, double index);

typedef struct {
    double count, bases;
} distances_t;

/* Those of at least this length, rounded up to the edge of a bin. */
distances_t spacing_sum_beyond(const spacing_t *self, double bases);

/* Steps through the allowed sites of one of a file's contigs. */
typedef struct {
    spans_t allowed;
    const double *before;
    uint32_t contig; /* its index in the builder */
    const uint32_t *site, *end;
    size_t span;
    uint32_t position; /* of the current site; 0 before the first */
    double allowed_bp; /* up to there */
} site_cursor_t;

site_cursor_t cursor_start(const cohort_builder_t *builder, const source_t *source, size_t contig);

/* From the current site to a position that is past all those asked about so far. */
static inline double cursor_measure_distance(site_cursor_t *self, uint32_t position)
{
    if (self->span < self->allowed.count && self->allowed.span[self->span].end < position)
        self->span = spans_seek(&self->allowed, self->span + 1, self->contig, position);
    return spans_bases_to(&self->allowed, self->before, self->span, self->contig, position) -
           self->allowed_bp;
}

/* Moves to the next site, if there is one, and gives the distance to it. */
static inline bool cursor_next(site_cursor_t *self, double *distance)
{
    while (self->site != self->end) {
        uint32_t position = *self->site++;
        *distance = cursor_measure_distance(self, position);
        if (self->span < self->allowed.count && self->allowed.span[self->span].start < position) {
            self->position = position;
            self->allowed_bp += *distance;
            return true;
        }
    }
    return false;
}
