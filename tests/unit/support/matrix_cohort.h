#pragma once

#include "cohort/cohort.h"

/* A phased cohort of one contig, "1", from a matrix [haplotype_count][site_count] of 0, 1 and 2 for
 * missing. Rows 2i and 2i + 1 are sample "s<i>". Positions increase, and every base is called. */
status_t cohort_from_matrix(cohort_t *self, size_t haplotype_count, size_t site_count,
                            const uint8_t *matrix, const uint32_t *position, uint32_t length_bp,
                            error_info_t *error);
