#include "formats/tabular.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static constexpr int MAX_NAME_LENGTH = 64;
static constexpr size_t NO_MATCH = SIZE_MAX;

/* The index of the first pattern that matches the cell, or NO_MATCH. */
static size_t rank_name(const char *cell, const char *patterns)
{
    char name[MAX_NAME_LENGTH], pattern[MAX_NAME_LENGTH];
    size_t length = 0;
    for (; *cell != '\0' && length + 1 < sizeof name; cell++)
        if (isalnum((unsigned char)*cell))
            name[length++] = (char)tolower((unsigned char)*cell);
    name[length] = '\0';
    for (size_t rank = 0; length > 0 && *patterns != '\0'; rank++) {
        size_t width = strcspn(patterns, " ");
        *(char *)mempcpy(pattern, patterns, min_size(width, sizeof pattern - 1)) = '\0';
        if (fnmatch(pattern, name, 0) == 0)
            return rank;
        patterns += width + strspn(patterns + width, " ");
    }
    return NO_MATCH;
}

bool tabular_matches_name(const char *cell, const char *patterns)
{
    return rank_name(cell, patterns) != NO_MATCH;
}

/* Header names may contain spaces and, in a table separated by tabs or semicolons, commas. */
static char detect_header_separator(const preview_row_t *row)
{
    for (const char *separator = "\t;,|"; *separator != '\0'; separator++)
        if (memchr(row->line, *separator, row->length) != nullptr)
            return *separator;
    return '\0';
}

/* Where spaces separate cells, "Position (bp)" is one name. Returns the new count. */
static size_t join_units(char **cell, size_t count)
{
    size_t joined_count = 0;
    for (size_t k = 0; k < count; k++)
        if (k > 0 && (cell[k][0] == '(' || cell[k][0] == '['))
            for (char *gap = strchr(cell[joined_count - 1], '\0'); gap < cell[k]; gap++)
                *gap = ' ';
        else
            cell[joined_count++] = cell[k];
    return joined_count;
}

/* Returns the number of rules that select a column; 0 if a required one selects none. */
static size_t assign_columns(size_t *column, const preview_row_t *header, const column_rule_t *rule,
                             size_t rule_count)
{
    bool is_assigned[PREVIEW_FIELDS] = {};
    size_t assigned_count = 0;
    for (size_t r = 0; r < TABULAR_MAX_RULES; r++) {
        size_t best_rank = NO_MATCH;
        column[r] = NO_COLUMN;
        for (size_t k = 0; r < rule_count && k < header->count; k++) {
            size_t rank = is_assigned[k] ? NO_MATCH : rank_name(header->field[k], rule[r].patterns);
            column[r] = rank < best_rank ? k : column[r];
            best_rank = min_size(rank, best_rank);
        }
        if (column[r] != NO_COLUMN) {
            is_assigned[column[r]] = true;
            assigned_count++;
        } else if (r < rule_count && rule[r].is_required) {
            return 0;
        }
    }
    return assigned_count;
}

static bool has_numbers(const preview_row_t *row, size_t offset, const size_t *column,
                        const column_rule_t *rule, size_t rule_count)
{
    for (size_t r = 0; r < rule_count; r++) {
        if (!rule[r].is_numeric || column[r] == NO_COLUMN)
            continue;
        size_t k = column[r] + offset;
        if (k >= row->count || !isdigit((unsigned char)row->field[k][strspn(row->field[k], "+-.")]))
            return false;
    }
    return true;
}

/* What the previewed rows below a candidate header have in common with it. */
typedef struct {
    size_t row_count;
    size_t valid_count[2]; /* rows with numbers in the numeric columns, without and with an index */
    size_t same_shape_count; /* rows with the header's separator and cell count */
    size_t indexed_count;    /* rows with one more cell, the first being a new integer */
} row_evidence_t;

static row_evidence_t examine_rows(const tabular_layout_t *layout, const preview_t *preview,
                                   const preview_row_t *header, const column_rule_t *rule,
                                   size_t rule_count)
{
    row_evidence_t evidence = {};
    uint32_t previous_index = UINT32_MAX, index = 0;
    preview_row_t row;
    for (size_t k = 0; k < preview->row_count; k++) {
        if (preview->row[k].line_number <= header->line_number ||
            !preview_split_row(&row, &preview->row[k], layout->separator))
            continue;
        evidence.row_count++;
        for (size_t offset = 0; offset < 2; offset++)
            evidence.valid_count[offset] +=
                has_numbers(&row, offset, layout->column, rule, rule_count);
        evidence.same_shape_count +=
            row.separator == header->separator && row.count == header->count;
        evidence.indexed_count += row.count == header->count + 1 &&
                                  field_parse_position(row.field[0], &index) &&
                                  index != previous_index;
        previous_index = index;
    }
    return evidence;
}

/* Fills `layout` for a candidate header. Returns 0 if it is none; a higher score is a better match.
 */
static size_t score_header(tabular_layout_t *layout, const preview_t *preview,
                           const preview_row_t *candidate, const column_rule_t *rule,
                           size_t rule_count)
{
    *layout = (tabular_layout_t){.header_line = candidate->line_number,
                                 .first_line = candidate->line_number + 1,
                                 .separator = detect_header_separator(candidate)};
    preview_row_t header;
    if (!preview_split_row(&header, candidate, layout->separator))
        return 0;
    if (header.separator == ' ')
        header.count = join_units(header.field, header.count);
    size_t assigned_count = assign_columns(layout->column, &header, rule, rule_count);
    if (assigned_count == 0)
        return 0;
    row_evidence_t rows = examine_rows(layout, preview, &header, rule, rule_count);
    layout->has_row_index = rows.row_count > 0 && rows.indexed_count == rows.row_count &&
                            rows.valid_count[1] == rows.row_count;
    bool has_same_shape = layout->has_row_index || 2 * rows.same_shape_count > rows.row_count;
    if ((rows.row_count > 0 && rows.valid_count[layout->has_row_index] == 0) ||
        (candidate == &preview->comment && !has_same_shape))
        return 0;
    return 2 * assigned_count + has_same_shape;
}

/* Of two equally good candidates the upper one is a title, unless the lower one repeats it. */
bool tabular_find_header(tabular_layout_t *layout, const preview_t *preview,
                         const column_rule_t *rule, size_t rule_count)
{
    size_t best_score = 0;
    const preview_row_t *best = nullptr;
    for (size_t k = preview->comment.count == 0; k <= preview->row_count; k++) {
        const preview_row_t *row = k == 0 ? &preview->comment : &preview->row[k - 1];
        if (best != nullptr && row->length == best->length &&
            memcmp(row->line, best->line, row->length) == 0)
            break;
        tabular_layout_t candidate;
        size_t score = score_header(&candidate, preview, row, rule, rule_count);
        if (score > 0 && score >= best_score) {
            *layout = candidate;
            best_score = score;
            best = row;
        }
    }
    return best != nullptr;
}

void tabular_init(tabular_t *self, lines_t *lines, const tabular_layout_t *layout)
{
    *self = (tabular_t){.layout = *layout, .lines = lines};
}

/* Whether a cell opens a quote that the line does not close. A quote within a cell is literal. */
static bool ends_inside_quotes(const char *line, char separator, bool is_open)
{
    for (const char *c = strchr(line, '"'); c != nullptr; c = strchr(c + 1, '"'))
        if (is_open && c[1] == '"')
            c++;
        else
            is_open = !is_open && (c == line || c[-1] == separator);
    return is_open;
}

/* Replaces `line` by its concatenation with the following lines, up to the closing quote. */
static status_t join_quoted_lines(tabular_t *self, char **line, size_t *length, error_info_t *error)
{
    size_t first_number = self->lines->number;
    *length = 0;
    for (bool is_open = false;;) {
        if (*length + self->lines->length > LINE_MAX_BYTES)
            return set_error(error, ERR_LIMIT, "a row is longer than %d MB", LINE_MAX_BYTES >> 20);
        if (!array_reserve(&self->joined, &self->joined_capacity,
                           *length + self->lines->length + 2))
            return set_memory_error(error);
        *length = stpcpy(stpcpy(self->joined + *length, *line), " ") - self->joined;
        is_open = ends_inside_quotes(*line, self->layout.separator, is_open);
        if (!is_open)
            break;
        TRY(lines_next(self->lines, line, error));
        if (*line == nullptr)
            return set_error(error, ERR_INPUT, "the quote opened on line %zu is never closed",
                             first_number);
    }
    *line = self->joined;
    return STATUS_OK;
}

/* Leaves `cell_count` at 0 for a line that has no cells. */
static status_t split_line(tabular_t *self, char *line, bool is_header, error_info_t *error)
{
    size_t length = self->lines->length, hash_count = is_header ? strspn(line, "#") : 0;
    if (self->layout.separator != '\0' && ends_inside_quotes(line, self->layout.separator, false))
        TRY(join_quoted_lines(self, &line, &length, error));
    fields_t fields;
    if (!fields_init(&fields, line + hash_count, length - hash_count, self->layout.separator))
        return STATUS_OK;
    if (self->layout.has_row_index && !is_header)
        fields_next(&fields);
    for (; fields.rest != nullptr; self->cell_count++) {
        if (!array_reserve(&self->cell, &self->cell_capacity, self->cell_count + 1))
            return set_memory_error(error);
        self->cell[self->cell_count] = fields_next(&fields);
    }
    if (is_header && fields.separator == ' ')
        self->cell_count = join_units(self->cell, self->cell_count);
    return STATUS_OK;
}

static status_t store_names(tabular_t *self, error_info_t *error)
{
    self->name = arena_array(&self->arena, const char *, self->cell_count);
    for (; self->name != nullptr && self->name_count < self->cell_count; self->name_count++)
        self->name[self->name_count] = arena_string(&self->arena, self->cell[self->name_count]);
    return self->arena.failed ? set_memory_error(error) : STATUS_OK;
}

static bool repeats_header(const tabular_t *self)
{
    size_t offset = self->layout.has_row_index; /* the first name was dropped as an index */
    for (size_t k = 0; k < self->cell_count && k + offset < self->name_count; k++)
        if (strcmp(self->cell[k], self->name[k + offset]) != 0)
            return false;
    return self->name_count > offset;
}

static bool is_totals_row(const tabular_t *self)
{
    const char *first = self->cell[0];
    return tolower((unsigned char)*first) == 't' && strncasecmp(first, "total", 5) == 0 &&
           tabular_matches_name(first, "total totals");
}

status_t tabular_next_row(tabular_t *self, error_info_t *error)
{
    for (char *line;;) {
        self->cell_count = 0;
        TRY(lines_next(self->lines, &line, error));
        if (line == nullptr)
            return STATUS_OK;
        bool is_header = self->lines->number == self->layout.header_line;
        if (!is_header && self->lines->number < self->layout.first_line)
            continue;
        TRY(split_line(self, line, is_header, error));
        if (is_header)
            TRY(store_names(self, error));
        else if (self->cell_count > 0 && !repeats_header(self) && !is_totals_row(self))
            return STATUS_OK;
    }
}

void tabular_free(tabular_t *self)
{
    free(self->cell);
    free(self->joined);
    arena_free(&self->arena);
    *self = (tabular_t){};
}

status_t tabular_read_rows(lines_t *lines, const tabular_layout_t *layout,
                           row_handler_t *handle_row, void *context, error_info_t *error)
{
    tabular_t table;
    tabular_init(&table, lines, layout);
    status_t status;
    while ((status = tabular_next_row(&table, error)) == STATUS_OK && table.cell_count > 0 &&
           (status = handle_row(context, &table, error)) == STATUS_OK) {
    }
    tabular_free(&table);
    return status;
}
