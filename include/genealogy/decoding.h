/* The input and output of decoding, under either posterior. */
#pragma once

#include "base/monitor.h"
#include "base/rng.h"
#include "genealogy/panel.h"

/* What is reported for each haplotype at each site. Times are ln(generations). */
typedef enum {
    COLUMN_PARENT,
    COLUMN_PROBABILITY,
    COLUMN_MEDIAN,
    COLUMN_LOWER,
    COLUMN_UPPER,
    COLUMN_BREAKPOINT,
    COLUMNS
} column_t;

/* A drawn thread has this parent and age from `site` on. */
typedef struct {
    size_t site; /* in the panel's numbering */
    size_t parent;
    double generations;
} segment_t;

/* One whole thread, drawn from the posterior. Its segments come in order of the decoded spans. */
typedef struct {
    rng_t rng;
    size_t segment_count, capacity;
    segment_t *segment;
    bool failed; /* an allocation failed */
} thread_draw_t;

/* Each span is decoded with this many more sites on both sides, where its contig has them. */
static constexpr int DECODING_FLANK = 1024;

typedef struct {
    const haplotype_panel_t *panel;
    const history_t *history;
    size_t span_count;
    const site_range_t *span;

    /* Takes value[rows][COLUMNS][haplotypes] for a span's rows from `first_row` on. It is called
     * on the caller's thread, in order. */
    status_t (*deliver)(void *context, size_t span, size_t first_row, size_t rows,
                        const float *value, error_info_t *error);
    void *context;

    size_t draw_count;
    thread_draw_t *draw; /* [haplotypes][draw_count] */
    size_t threads;
    const monitor_t *monitor;
} decoding_t;

/* nullptr if there is no memory. */
thread_draw_t *draws_create(size_t count, uint64_t seed);
void draws_free(thread_draw_t *draw, size_t count);

/* Starts a segment. One that starts in the flank before `reported` is moved up to the span's first
 * site, where it replaces any other; one that starts after the span is dropped. */
void draw_add(thread_draw_t *self, site_range_t reported, segment_t segment);

/* The sites that a decoding reads, flanks included; and the most in any one span. */
size_t decoding_count_sites(const decoding_t *self, size_t *max_span_sites);

/* Delivers the part of `value`, whose rows are those of `computed`, that lies within the span. */
status_t decoding_deliver(const decoding_t *self, size_t span, site_range_t computed,
                          const float *value, error_info_t *error);
