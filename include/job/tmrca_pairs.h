/* The options `pairs` and `groups`, as pairs of a cohort's haplotypes. */
#pragma once

#include "stages/run.h"

typedef struct {
    size_t count; /* at least 1 */
    pair_t *pair;
} pair_list_t;

/* The array comes from the run's arena. Refuses unknown names, too many pairs, and pairs across
 * individuals whose haplotypes cannot be compared. */
status_t pair_list_read(pair_list_t *self, run_t *run, error_info_t *error);
