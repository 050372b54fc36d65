/* The folded site frequency spectrum of a cohort, counted block by block. */
#pragma once

#include "base/memory.h"
#include "likelihood/blocks.h"

static constexpr int CLASSES = 16;

/* Sites with missing calls are projected down to a common number of haplotypes. Class c holds the
 * minor-allele counts from first_count[c] to first_count[c + 1] - 1, spaced evenly in their log. */
typedef struct {
    size_t haplotypes, class_count, block_count;
    size_t first_count[CLASSES + 1];
    double total[CLASSES];
    double length;    /* called, in the grid's units */
    double *residual; /* [block_count][CLASSES] each block's count less its fraction of the total */
    bool excludes_repeats; /* sites at which nearly everyone is heterozygous were discounted */
} sfs_counts_t;

/* Leaves no classes if too few haplotypes are called together. */
status_t sfs_counts_init(sfs_counts_t *self, const cohort_t *cohort, const blocks_t *blocks,
                         const uint32_t *haplotype, size_t haplotype_count, double unit_bp,
                         size_t threads, arena_t *arena, error_info_t *error);
