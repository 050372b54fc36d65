/* A 0/1 matrix as text: a haplotype a row, perhaps after a label; positions in a first row. */
#include <ctype.h>
#include <string.h>

#include "formats/matrix.h"
#include "formats/readers.h"

/* A row too long for the preview, with this many fields, is one of a matrix. */
static constexpr size_t MIN_LONG_ROW_FIELDS = 32;
static constexpr size_t MAX_HEADING_ROWS = 2;
/* Fewer rows could start with 0, 1 or with increasing positions by chance. */
static constexpr size_t MIN_NUMBERED_ROWS = 3;

typedef enum { FIRST_IS_CELL_OR_NAME, FIRST_IS_ROW_INDEX, FIRST_IS_POSITION } first_column_t;

typedef struct {
    matrix_builder_t matrix;
    bool has_row_index;
} matrix_reader_t;

static bool is_label(const char *field)
{
    double number;
    return !matrix_is_cells(field) && !field_parse_number(field, &number);
}

/* Whether each field is one cell, or the only field is all of them. A first may be a label. */
static bool is_haplotype(char *const *field, size_t count, bool has_row_index)
{
    size_t first = count > 1 && (has_row_index || is_label(field[0]));
    for (size_t k = first; k < count; k++)
        if (!matrix_is_cells(field[k]) ||
            (count > first + 1 && strlen(field[k]) > 1 && strpbrk(field[k], ".-AaEe") == nullptr))
            return false;
    return true;
}

/* Examines the numbers that rows of cells start with. pandas and R leave a row index's header cell
 * empty, or omit it. */
static first_column_t classify_first_column(const preview_t *preview)
{
    size_t count = 0, consecutive_count = 0;
    uint32_t previous = 0, number;
    bool has_index_header = false;
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++) {
        if (row->count < 3 || !field_parse_position(row->field[0], &number) ||
            !is_haplotype(row->field, row->count, true)) {
            has_index_header = row + 1 < preview->row + preview->row_count &&
                               (row->field[0][0] == '\0' ||
                                (row->count + 1 == row[1].count && row->count > 2 &&
                                 row->separator == row[1].separator && row->line[0] == '"'));
            continue;
        }
        if (count > 0 && number <= previous)
            return FIRST_IS_CELL_OR_NAME;
        consecutive_count += count++ == 0 ? number <= 1 : number == previous + 1;
        previous = number;
    }
    if (count + MAX_HEADING_ROWS < preview->row_count ||
        count < MIN_NUMBERED_ROWS - has_index_header)
        return FIRST_IS_CELL_OR_NAME;
    return consecutive_count == count || has_index_header ? FIRST_IS_ROW_INDEX : FIRST_IS_POSITION;
}

/* A mask of contig 1 may start with "1 0 1", but cannot go on so. */
bool is_text_matrix(const preview_t *preview)
{
    size_t count = 0;
    bool has_long_row = false;
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++) {
        double number;
        bool has_cells = is_haplotype(row->field, row->count, false);
        count += has_cells;
        has_long_row = row->is_truncated &&
                       (has_cells || (row->count >= MIN_LONG_ROW_FIELDS &&
                                      field_parse_number(row->field[row->count - 1], &number)));
    }
    return ((count >= 2 || has_long_row) && count + MAX_HEADING_ROWS >= preview->row_count) ||
           classify_first_column(preview) != FIRST_IS_CELL_OR_NAME;
}

/* A row above the haplotypes has positions if most fields start with a digit. Otherwise it is a
 * title, or names of columns. */
static status_t read_heading(matrix_builder_t *matrix, char **field, size_t count, fields_t *rest,
                             error_info_t *error)
{
    size_t numeric_count = 0;
    for (size_t k = 0; k < count; k++)
        numeric_count += isdigit((unsigned char)field[k][0]) != 0;
    if (2 * numeric_count <= count)
        return STATUS_OK;
    double position;
    size_t first = !isdigit((unsigned char)field[0][0]) && !field_parse_number(field[0], &position);
    if (matrix->position_count > 0)
        return set_error(error, ERR_INPUT,
                         "only the first row may have positions; the others are haplotypes, of 0 "
                         "and 1");
    for (size_t k = first; k < count || rest->rest != nullptr; k++) {
        const char *text = k < count ? field[k] : fields_next(rest);
        bool is_last = k + 1 >= count && rest->rest == nullptr;
        if ((rest->separator == ';' || is_last) && field_has_ambiguous_point(text) &&
            strcmp(text, "1.000") != 0)
            return field_reject_position(text, "position", error);
        uint32_t integer;
        position = field_parse_position(text, &integer)  ? integer
                   : field_parse_number(text, &position) ? position
                                                         : -1;
        TRY(matrix_add_position(matrix, position, error));
    }
    return STATUS_OK;
}

static status_t read_row(matrix_reader_t *self, fields_t row, error_info_t *error)
{
    matrix_builder_t *matrix = &self->matrix;
    char *field[PREVIEW_FIELDS];
    size_t count = fields_split(&row, field, PREVIEW_FIELDS);
    if (matrix->row_count == 0 && (!is_haplotype(field, count, self->has_row_index) ||
                                   (self->has_row_index && field[0][0] == '\0')))
        return read_heading(matrix, field, count, &row, error);
    for (size_t k = count > 1 && (self->has_row_index || is_label(field[0]));
         k < count || row.rest != nullptr; k++)
        TRY(matrix_add_cells(matrix, k < count ? field[k] : fields_next(&row), error));
    return matrix_end_row(matrix, error);
}

/* Data frames number their columns from 0 or 1, which says nothing of where the sites lie. */
static bool are_column_numbers(const matrix_builder_t *matrix_builder)
{
    for (size_t k = 0; k < matrix_builder->position_count; k++)
        if (matrix_builder->position[0] > 1 ||
            matrix_builder->position[k] != matrix_builder->position[0] + k)
            return false;
    return true;
}

static status_t read_rows(matrix_reader_t *self, builder_t *builder, lines_t *lines,
                          error_info_t *error)
{
    for (fields_t row;;) {
        TRY(fields_next_row(&row, lines, error));
        if (row.rest == nullptr)
            break;
        TRY(read_row(self, row, error));
    }
    matrix_builder_t *matrix = &self->matrix;
    if (are_column_numbers(matrix))
        matrix->position_count = 0;
    return matrix_builder_store(matrix, matrix_has_fractions(matrix), builder, error);
}

status_t read_text_matrix(builder_t *builder, lines_t *lines, error_info_t *error)
{
    preview_t preview;
    TRY(preview_read(&preview, lines, error));
    first_column_t first_column = classify_first_column(&preview);
    if (first_column == FIRST_IS_POSITION)
        return matrix_reject_transposed(error);
    matrix_reader_t state = {.has_row_index = first_column == FIRST_IS_ROW_INDEX};
    status_t status = read_rows(&state, builder, lines, error);
    matrix_builder_free(&state.matrix);
    return status;
}
