/* An ancestral recombination graph (ARG) of one contig, in threaded form: the haplotypes have an
 * order, and at each coordinate every haplotype but the first joins the lineage above an earlier
 * one at some time. Any such assignment is a binary tree with one root. A haplotype's index in the
 * order is its rank. Coordinates are 0-based, and times are in generations. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

static constexpr size_t ARG_MAX_HAPLOTYPES = 8192;

/* Applies from `start` to the start of the same rank's next segment. */
typedef struct {
    uint32_t start;
    uint32_t parent; /* a lower rank */
    float time;
    uint32_t node; /* identifies the coalescence across trees; below the ARG's segment count */
} arg_segment_t;

typedef struct {
    size_t haplotype_count;
    uint32_t *haplotype; /* [haplotype_count] by rank */

    /* [haplotype_count + 1] by rank. Rank 0 has no segment; any other's first has start 0. */
    uint32_t *first_segment;
    arg_segment_t *segment;
} arg_t;

/* Zero-filled. arg_free() is safe afterwards, whatever the status. */
status_t arg_init(arg_t *self, size_t haplotype_count, size_t segment_count, error_info_t *error);
void arg_free(arg_t *self);

static inline size_t arg_count_segments(const arg_t *self)
{
    return self->first_segment[self->haplotype_count];
}

/* Whether an ARG from an untrusted source meets the invariants above, with `segment_count`
 * segments that all start below `end`. */
bool arg_is_valid(const arg_t *self, size_t segment_count, uint32_t end);
