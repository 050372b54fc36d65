/* Thinning: one contig of a view, cut into bins of equal length. */
#pragma once

#include "table/view.h"

typedef struct {
    const stored_t *table;
    cohort_range_t range;
    size_t count;
    size_t *first_row;      /* [count + 1] within the contig */
    bool uses_adjacent_row; /* the range has no row, so its one bin takes the adjacent row */
    size_t max_rows;        /* a bin with more is represented by this many, from its middle */

    /* The last group filled, as codes [count][columns][TABLE_GROUP]: a geometric mean of times, a
     * sum of events, the most frequent haplotype, and its mean probability where it is named. */
    uint16_t *code;

    uint16_t *read;        /* scratch for one bin's rows */
    uint32_t *code_counts; /* [CODES] zero between uses */
    float *probability;    /* [CODE_ONE + 1] of each code */
} bins_t;

/* At most view->bins, and no more than there are rows. `group_count` will be filled. The arrays
 * come from the view's arena. */
status_t bins_init(bins_t *self, view_t *view, size_t contig, size_t group_count,
                   error_info_t *error);

/* Bin i is (edge i, edge i + 1]. */
uint32_t bins_get_edge(const bins_t *self, size_t i);

static inline bool bins_has_rows(const bins_t *self, size_t i)
{
    return self->first_row[i] < self->first_row[i + 1];
}

status_t bins_fill(bins_t *self, size_t group, error_info_t *error);

/* The sums of the summary's windows that overlap a bin. */
stored_window_t bins_get_summary(const bins_t *self, size_t i);
