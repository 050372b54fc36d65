/* The genome cut into windows of equal genetic length, for the linkage disequilibrium term. */
#pragma once

#include "base/memory.h"
#include "cohort/cohort.h"

static constexpr double LINKAGE_WINDOW_MORGANS = 5e-4;

/* Bin b holds the pairs of windows whose indices differ by LINKAGE_LAG[b] to LINKAGE_LAG[b + 1]
 * - 1. */
static constexpr int LINKAGE_BINS = 17;
static constexpr int LINKAGE_MAX_LAG = 400;
static constexpr int LINKAGE_LAG[LINKAGE_BINS + 1] = {
    2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 48, 64, 87, 118, 160, 217, 295, LINKAGE_MAX_LAG};

static constexpr int LINKAGE_MAX_SEGMENT_WINDOWS = 1024; /* bounds the kernel's scratch */

/* Converts positions to genetic distance. */
typedef struct {
    size_t map_count; /* with maps, contigs that none of them lists are skipped */
    const dataset_t *const *maps;
    double rate; /* per base and generation; used if map_count is 0 */
} linkage_map_t;

/* The pairs whose first window is one of `window_count` consecutive windows of a contig. The second
 * may be one of the `overlap_count` windows that follow those. */
typedef struct {
    size_t window_count, overlap_count;
    const size_t *first_site; /* [window_count + overlap_count + 1] */
    const float *weight;      /* [window_count + overlap_count] */
} linkage_segment_t;

/* Part of one contig, or several whole contigs. */
typedef struct {
    size_t first_segment, segment_count;
    size_t linkage_group; /* blocks of different groups share no contig */
} linkage_block_t;

typedef struct {
    size_t window_count, block_count; /* both 0 if no contig is long enough */
    size_t site_count;
    size_t max_segment_span; /* the largest window_count + overlap_count */
    linkage_segment_t *segment;
    linkage_block_t *block;
    double pair_count[LINKAGE_MAX_LAG]; /* of windows, by the difference of their indices */
} linkage_windows_t;

/* The arrays belong to `arena`. */
status_t linkage_windows_init(linkage_windows_t *self, const cohort_t *cohort,
                              const linkage_map_t *map, arena_t *arena, error_info_t *error);
