/* The genome cut into blocks of about equal length, long enough to be nearly independent: the
 * spread of their scores is what makes the bands honest. */
#pragma once

#include "cohort/cohort.h"

/* The bases (start, end] of one contig. */
typedef struct {
    size_t contig;
    uint32_t start, end;
} block_interval_t;

typedef struct {
    size_t count;
    size_t *first_interval; /* [count + 1] */
    block_interval_t *interval;
} blocks_t;

/* blocks_free() is safe afterwards, whatever the result. */
status_t blocks_init(blocks_t *self, const cohort_t *cohort, double unit_bp, error_info_t *error);
void blocks_free(blocks_t *self);

/* Takes from each row of `value` [block_count][width] its fraction of the total, by `exposure`. */
void blocks_centre(size_t block_count, size_t width, const double *exposure, double *value);
