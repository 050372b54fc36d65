/* A sample sheet: a table with a row for each sample. Its dataset's payload is the cells as
 * NUL-terminated strings, row by row, the header first and the sample's name first in each row. */
#pragma once

#include "base/memory.h"
#include "dataset/dataset.h"
#include "formats/tabular.h"

static const char SHEET_SEX_NAMES[] = "sex gender"; /* header patterns */

typedef struct {
    const char *label;
    size_t row_count, column_count;
    const char **header; /* [column_count] */
    const char **cell;   /* [row_count][column_count]; column 0 is the sample */
} sample_sheet_t;

/* The strings stay in the dataset, and the arrays live in `arena`. */
status_t sample_sheet_open(sample_sheet_t *self, const dataset_t *dataset, arena_t *arena,
                           error_info_t *error);

static inline const char *sample_sheet_get_cell(const sample_sheet_t *self, size_t row,
                                                size_t column)
{
    return column == NO_COLUMN ? "" : self->cell[row * self->column_count + column];
}

/* The column of this name, ignoring letter case and punctuation; or NO_COLUMN. */
size_t sample_sheet_find_column(const sample_sheet_t *self, const char *name);

typedef struct {
    double age_gen, age_years; /* NaN where the row gives none */
    bool is_female, is_male;
} sample_sheet_row_t;

status_t sample_sheet_parse_row(const sample_sheet_t *self, size_t row, sample_sheet_row_t *values,
                                error_info_t *error);
