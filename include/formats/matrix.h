/* A matrix of haplotypes by sites, shared by the readers of JSON, delimited text and ms output. */
#pragma once

#include "dataset/builder.h"

static constexpr int MATRIX_MISSING = 2;

typedef struct {
    size_t haplotype_count, site_count;
    const uint8_t *cell; /* [haplotype_count][site_count] 0, 1 or MATRIX_MISSING */
    const uint32_t
        *position;   /* [site_count] in the builder's unit; nullptr to number the columns */
    uint32_t length; /* in that unit; 0 to infer the extent from the positions */
} matrix_t;

/* Adds the matrix as the builder's next contig, "1", "2"... The first also sets the samples: rows
 * in pairs. Positions must not decrease; one that repeats, or is 0, moves to the next that is free.
 */
status_t matrix_store(const matrix_t *self, builder_t *builder, error_info_t *error);

/* A matrix being read. Zero-initialise; `length_bp` may be set at any time. */
typedef struct {
    size_t row_count, cell_count, position_count;
    size_t site_count; /* the length of the first row */
    uint8_t *cell;
    double *position;
    size_t cell_capacity, position_capacity;
    uint32_t length_bp; /* 0 if not stated */
} matrix_builder_t;

/* Appends the cells that a field stands for: one, or one for each character of "0110". */
status_t matrix_add_cells(matrix_builder_t *self, const char *field, error_info_t *error);
status_t matrix_end_row(matrix_builder_t *self, error_info_t *error);
status_t matrix_add_position(matrix_builder_t *self, double position, error_info_t *error);

/* Whether matrix_add_cells() would take the field. */
bool matrix_is_cells(const char *field);

/* Stores the matrix and clears `self`. Positions are in bases or, with `fractions`, in fractions of
 * the length. */
status_t matrix_builder_store(matrix_builder_t *self, bool fractions, builder_t *builder,
                              error_info_t *error);

status_t matrix_reject_transposed(error_info_t *error);

/* Whether there are positions, all between 0 and 1, and not all whole. */
bool matrix_has_fractions(const matrix_builder_t *self);

void matrix_builder_free(matrix_builder_t *self);
