/* The genome in windows of equal width, and what each individual shows in them. */
#pragma once

#include "cohort/track.h"
#include "roh/kernel.h"
#include "roh/roh.h"

static constexpr int WINDOWS_PER_MIN_RUN = 50;

/* A contig that is shorter than the shortest run has no windows. */
typedef struct {
    const cohort_t *cohort;
    size_t count, max_per_contig;
    size_t *first;      /* [contigs + 1] each contig's first window */
    uint32_t *end;      /* [count] the last base */
    float *morgans;     /* [count] */
    float *assessed_bp; /* [count] the width, or 0 if the cohort has no called base there */
    double total_morgans, total_assessed_bp;
    float *site_heterozygosity; /* [sites] expected of an outbred individual; only for markers */
} roh_windows_t;

/* The arrays live in `arena`. Refuses a cohort with no window. */
status_t roh_windows_init(roh_windows_t *self, const roh_request_t *request, arena_t *arena,
                          error_info_t *error);

/* Sets `site_heterozygosity`, which marker data need before roh_windows_fill(). */
status_t roh_windows_weigh_markers(roh_windows_t *self, arena_t *arena, error_info_t *error);

static inline size_t roh_windows_count_in(const roh_windows_t *self, size_t contig)
{
    return self->first[contig + 1] - self->first[contig];
}

/* Fills `window` for one individual and contig, but for `ln_background`. `track` is scratch. False
 * if there is no memory. */
[[nodiscard]] bool roh_windows_fill(const roh_windows_t *self, size_t individual, size_t contig,
                                    track_t *track, roh_window_t *window);
