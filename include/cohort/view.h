/* A view of a cohort in which ranges of some individuals are uncalled. The base cohort is never
 * modified. A view is itself a cohort_t with the same contigs, sites and individual indices, so
 * everything that reads a cohort reads a view. */
#pragma once

#include "cohort/cohort.h"

typedef struct {
    uint32_t individual;
    size_t range_count;
    cohort_range_t *range; /* in any order */
} cohort_exclusion_t;

/* `base` must outlive the view, which shares its storage; the genotype rows are copied only if an
 * exclusion covers a site. cohort_free(view) is safe afterwards, whatever the status. */
status_t cohort_view_init(cohort_t *view, const cohort_t *base, const cohort_exclusion_t *exclusion,
                          size_t exclusion_count, error_info_t *error);
