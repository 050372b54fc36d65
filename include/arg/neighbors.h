/* Each haplotype's longest matches, from the positional Burrows-Wheeler transform (PBWT; Durbin
 * 2014), run from right to left. */
#pragma once

#include "arg/sites.h"

static constexpr size_t NEIGHBOR_INTERVAL_SITES = 32;

/* Checkpoint c sorts the haplotypes by their alleles from site c * NEIGHBOR_INTERVAL_SITES
 * onwards, so those with the longest shared haplotype from there are adjacent. */
typedef struct {
    size_t haplotype_count, checkpoint_count;
    uint16_t *order; /* [checkpoint_count][haplotype_count] */
    uint16_t *index; /* the inverse of each order */
} neighbor_index_t;

status_t neighbor_index_init(neighbor_index_t *self, const arg_sites_t *sites, arena_t *arena,
                             const monitor_t *monitor, error_info_t *error);

/* Writes the ranks of the haplotypes of lower rank than `haplotype` that are nearest to it at the
 * checkpoint, up to `side_count` on each side. `rank` is by haplotype. Returns their number. */
size_t neighbor_index_find(const neighbor_index_t *self, size_t checkpoint, size_t haplotype,
                           const uint16_t *rank, size_t side_count, uint16_t *found);
