#include "formats/sample_sheet.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "dataset/dataset_internal.h"

static constexpr double MAX_AGE = 1e9;
static const char GENERATION_NAMES[] = "agegenerations agegeneration ageingenerations agegen";
static const char YEAR_NAMES[] = "ageyears ageyear ageinyears ageyr ageyrs";

status_t sample_sheet_open(sample_sheet_t *self, const dataset_t *dataset, arena_t *arena,
                           error_info_t *error)
{
    if (dataset_get_kind(dataset) != DATASET_SHEET)
        return set_field_error(error, ERR_INPUT, "sample_sheet",
                               "%s is not a sample sheet, which has a header row with a column "
                               "named sample; it was read as %s",
                               dataset->label, dataset_get_format(dataset));
    const char *text = (const char *)dataset->payload;
    size_t size = dataset->head.payload_bytes, row_count = dataset->head.payload_sample_count;
    size_t cell_count = 0;
    for (size_t i = 0; i < size; i++)
        cell_count += text[i] == '\0';
    if (cell_count == 0 || text[size - 1] != '\0' || cell_count % (row_count + 1) != 0)
        return set_error(error, ERR_INPUT, "%s: the packed sample sheet is damaged",
                         dataset->label);
    const char **cell = arena_array(arena, const char *, cell_count);
    if (cell == nullptr)
        return set_memory_error(error);
    for (size_t i = 0; i < cell_count; i++, text += strlen(text) + 1)
        cell[i] = text;
    size_t column_count = cell_count / (row_count + 1);
    *self = (sample_sheet_t){dataset->label, row_count, column_count, cell, cell + column_count};
    return STATUS_OK;
}

size_t sample_sheet_find_column(const sample_sheet_t *self, const char *name)
{
    size_t match = NO_COLUMN;
    for (size_t k = self->column_count; k-- > 0;) {
        if (strcmp(name, self->header[k]) == 0)
            return k;
        bool has_letters = text_compute_name_distance(name, "", 0) > 0;
        if (has_letters &&
            text_compute_name_distance(name, self->header[k], strlen(self->header[k])) == 0)
            match = k;
    }
    return match;
}

static size_t match_column(const sample_sheet_t *self, const char *patterns)
{
    for (size_t k = 1; k < self->column_count; k++)
        if (tabular_matches_name(self->header[k], patterns))
            return k;
    return NO_COLUMN;
}

static status_t parse_age(const sample_sheet_t *self, size_t row, const char *patterns, double *age,
                          error_info_t *error)
{
    size_t column = match_column(self, patterns);
    const char *cell = sample_sheet_get_cell(self, row, column);
    uint32_t integer;
    if (cell[strspn(cell, "-.")] == '\0' ||
        tabular_matches_name(cell, "na nan null none modern present"))
        *age = NAN;
    else if (field_parse_position(cell, &integer))
        *age = integer;
    else if (!field_parse_number(cell, age) || *age < 0 || *age > MAX_AGE)
        return set_field_error(
            error, ERR_INPUT, "sample_sheet",
            "%s: %.60s of sample %.100s is '%.40s'; give one number from 0 to %g, "
            "or leave it empty for a modern sample",
            self->label, self->header[column], sample_sheet_get_cell(self, row, 0), cell, MAX_AGE);
    return STATUS_OK;
}

status_t sample_sheet_parse_row(const sample_sheet_t *self, size_t row, sample_sheet_row_t *values,
                                error_info_t *error)
{
    const char *sex = sample_sheet_get_cell(self, row, match_column(self, SHEET_SEX_NAMES));
    values->is_female = tabular_matches_name(sex, "f female xx zw 2");
    values->is_male = tabular_matches_name(sex, "m male xy zz 1");
    TRY(parse_age(self, row, GENERATION_NAMES, &values->age_gen, error));
    return parse_age(self, row, YEAR_NAMES, &values->age_years, error);
}
