/* Reads a delimited table and locates its columns by their header names.
 *
 * It accepts what spreadsheets, R and pandas write: any separator and letter case, titles above the
 * header, a header after '#', a leading row index, quoted cells with line breaks, empty rows,
 * totals, extra columns in any order, and a header that is repeated where files were concatenated.
 */
#pragma once

#include "base/memory.h"
#include "formats/fields.h"

static constexpr int TABULAR_MAX_RULES = 8;
static constexpr size_t NO_COLUMN = SIZE_MAX;

/* Identifies one column. A header cell is reduced to its lower-case letters and digits, so that
 * "Sample ID" is "sampleid". A cell belongs to the first rule that selects it. */
typedef struct {
    const char *patterns; /* fnmatch patterns separated by spaces, in order of preference */
    bool is_required;
    bool is_numeric; /* a header is accepted only if a row below has a number in this column */
} column_rule_t;

/* A reader of files without a header may fill this in itself. */
typedef struct {
    size_t header_line; /* line number from 1; 0 if there is no header */
    size_t first_line;  /* lines before this one are skipped */
    char separator;     /* 0 to detect it in each row */
    bool has_row_index; /* rows start with a cell that the header lacks, which is dropped */
    size_t column[TABULAR_MAX_RULES]; /* for each rule, its index in a row, or NO_COLUMN */
} tabular_layout_t;

/* Finds the previewed row that best matches the rules. False if none has every required column. */
bool tabular_find_header(tabular_layout_t *layout, const preview_t *preview,
                         const column_rule_t *rule, size_t rule_count);

/* Whether a header cell matches any of `patterns`, as in column_rule_t. */
bool tabular_matches_name(const char *cell, const char *patterns);

typedef struct {
    tabular_layout_t layout;
    size_t name_count; /* header cells, as written; available after the first tabular_next_row() */
    const char **name;
    size_t cell_count; /* of the current row; 0 after the last. It may differ from name_count */
    char **cell;       /* valid until the next tabular_next_row() */

    lines_t *lines;
    size_t cell_capacity, joined_capacity;
    char *joined; /* a row that spans several lines */
    arena_t arena;
} tabular_t;

void tabular_init(tabular_t *self, lines_t *lines, const tabular_layout_t *layout);
status_t tabular_next_row(tabular_t *self, error_info_t *error);
void tabular_free(tabular_t *self);

/* The current row's cell in `column`; "" if the row is shorter or `column` is NO_COLUMN. */
static inline const char *tabular_get_cell(const tabular_t *self, size_t column)
{
    return column < self->cell_count ? self->cell[column] : "";
}

typedef status_t row_handler_t(void *context, const tabular_t *table, error_info_t *error);

/* Calls `handle_row` for each data row. */
status_t tabular_read_rows(lines_t *lines, const tabular_layout_t *layout,
                           row_handler_t *handle_row, void *context, error_info_t *error);
