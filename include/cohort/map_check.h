/* Checks that genetic maps are plausible, and that they belong to a cohort's contigs. */
#pragma once

#include "cohort/cohort.h"

/* Errors blame `genetic_map`. A contig may lack a map, but not all of them. */
status_t cohort_check_maps(const cohort_t *self, const dataset_t *const *maps, size_t map_count,
                           error_info_t *error);
