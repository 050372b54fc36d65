/* Reads a sample sheet into the payload that formats/sample_sheet.h describes. */
#include <string.h>

#include "formats/readers.h"
#include "formats/sample_sheet.h"

static constexpr int MAX_SHEET_BYTES = 64 << 20;
static constexpr int MAX_SHEET_COLUMNS = 1000;

static const char SAMPLE_NAMES[] = "sample sampleid samplename samples";
static const char SAMPLE_ALIASES[] = "individual individualid indiv iid specimen id name";

enum { RULE_SAMPLE, RULE_POPULATION, RULE_AGE, RULE_SEX, RULE_START, RULE_END, RULE_COUNT };

/* The optional columns tell the header from a title, and a sheet from a mask. */
static bool find_header(tabular_layout_t *layout, const preview_t *preview,
                        const char *sample_names)
{
    const column_rule_t rules[RULE_COUNT] = {
        [RULE_SAMPLE] = {sample_names, .is_required = true},
        [RULE_POPULATION] = {.patterns = "population pop group"},
        [RULE_AGE] = {.patterns = "age*"},
        [RULE_SEX] = {.patterns = SHEET_SEX_NAMES},
        [RULE_START] = {.patterns = "start chromstart"},
        [RULE_END] = {.patterns = "end chromend"},
    };
    return tabular_find_header(layout, preview, rules, RULE_COUNT) &&
           (layout->column[RULE_START] == NO_COLUMN || layout->column[RULE_END] == NO_COLUMN);
}

/* A 0/1 matrix may also head its row names "sample". */
bool is_sample_sheet(const preview_t *preview)
{
    tabular_layout_t layout;
    if (!find_header(&layout, preview, SAMPLE_NAMES))
        return false;
    return layout.column[RULE_POPULATION] != NO_COLUMN || layout.column[RULE_AGE] != NO_COLUMN ||
           layout.column[RULE_SEX] != NO_COLUMN || !is_text_matrix(preview);
}

bool is_aliased_sample_sheet(const preview_t *preview)
{
    return find_header(&(tabular_layout_t){}, preview, SAMPLE_ALIASES);
}

typedef struct {
    dataset_t *data;
    size_t capacity;
} sheet_reader_t;

static status_t append_cell(sheet_reader_t *self, const char *cell, error_info_t *error)
{
    size_t size = strlen(cell) + 1, offset = self->data->head.payload_bytes;
    if (offset + size > MAX_SHEET_BYTES)
        return set_error(error, ERR_LIMIT, "a sample sheet may have at most %d MB",
                         MAX_SHEET_BYTES >> 20);
    if (!array_reserve(&self->data->payload, &self->capacity, offset + size))
        return set_memory_error(error);
    memcpy(self->data->payload + offset, cell, size);
    self->data->head.payload_bytes += size;
    return STATUS_OK;
}

/* Columns without a name are dropped. */
static status_t append_row(sheet_reader_t *self, const tabular_t *table, bool is_header,
                           error_info_t *error)
{
    size_t sample_column = table->layout.column[RULE_SAMPLE];
    TRY(append_cell(self, is_header ? "sample" : tabular_get_cell(table, sample_column), error));
    for (size_t k = 0; k < table->name_count; k++)
        if (k != sample_column && table->name[k][0] != '\0')
            TRY(append_cell(self, is_header ? table->name[k] : tabular_get_cell(table, k), error));
    return STATUS_OK;
}

static status_t handle_row(void *context, const tabular_t *table, error_info_t *error)
{
    sheet_reader_t *self = context;
    dataset_head_t *head = &self->data->head;
    if (tabular_get_cell(table, table->layout.column[RULE_SAMPLE])[0] == '\0')
        return STATUS_OK;
    if (head->payload_sample_count == MAX_SAMPLES || table->name_count > MAX_SHEET_COLUMNS)
        return set_error(error, ERR_LIMIT, "a sample sheet may have at most %d rows and %d columns",
                         MAX_SAMPLES, MAX_SHEET_COLUMNS);
    if (head->payload_sample_count++ == 0)
        TRY(append_row(self, table, true, error));
    return append_row(self, table, false, error);
}

status_t read_sample_sheet(builder_t *builder, lines_t *lines, error_info_t *error)
{
    preview_t preview;
    TRY(preview_read(&preview, lines, error));
    tabular_layout_t layout;
    if (!find_header(&layout, &preview, SAMPLE_NAMES))
        find_header(&layout, &preview, SAMPLE_ALIASES);
    TRY(tabular_read_rows(lines, &layout, handle_row, &(sheet_reader_t){.data = &builder->data},
                          error));
    if (builder->data.head.payload_sample_count == 0)
        return set_error(error, ERR_INPUT, "the sample sheet has a header but no samples");
    return STATUS_OK;
}
