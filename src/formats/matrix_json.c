/* A 0/1 matrix as JSON: {"haplotypes": [[0, 1, ...]], "positions": [...], "length": L}. */
#include <math.h>
#include <stdlib.h>

#include <htslib/kstring.h>
#include <jansson.h>

#include "formats/matrix.h"
#include "formats/readers.h"

static constexpr int JSON_MAX_BYTES = 64 << 20; /* a parsed cell takes twenty times its text */

bool is_json_matrix(const preview_t *preview)
{
    return preview->text[0] == '{' || preview->text[0] == '[';
}

static status_t read_whole_text(kstring_t *text, lines_t *lines, error_info_t *error)
{
    for (size_t number = 1;;) {
        char *line;
        TRY(lines_next(lines, &line, error));
        if (line == nullptr)
            return STATUS_OK;
        if (text->l + lines->length + lines->number - number > JSON_MAX_BYTES)
            return set_error(error, ERR_LIMIT, "a JSON matrix may take %d MB; use text or VCF",
                             JSON_MAX_BYTES >> 20);
        for (; number < lines->number; number++)
            if (kputc('\n', text) < 0)
                return set_memory_error(error);
        if (kputsn(line, lines->length, text) < 0)
            return set_memory_error(error);
    }
}

/* A number, or a string that contains one; otherwise -1. */
static double get_number(const json_t *value)
{
    double number = json_is_number(value) ? json_number_value(value) : -1;
    return json_is_string(value) && !field_parse_number(json_string_value(value), &number) ? -1
                                                                                           : number;
}

static const char *format_cell(const json_t *cell)
{
    if (json_is_string(cell))
        return json_string_value(cell);
    if (json_is_boolean(cell))
        return json_is_true(cell) ? "1" : "0";
    double value = json_is_null(cell) ? -1 : json_is_number(cell) ? json_number_value(cell) : 2;
    return value == 0 ? "0" : value == 1 ? "1" : value == -1 ? "." : "another value";
}

static status_t read_haplotypes(matrix_builder_t *matrix_builder, const json_t *rows,
                                error_info_t *error)
{
    if (json_array_size(json_array_get(rows, 0)) + json_string_length(json_array_get(rows, 0)) == 0)
        return set_error(error, ERR_INPUT,
                         "a JSON matrix needs \"haplotypes\": a list of rows of 0 and 1");
    for (size_t h = 0; h < json_array_size(rows); h++) {
        const json_t *row = json_array_get(rows, h);
        if (json_is_string(row))
            TRY(matrix_add_cells(matrix_builder, json_string_value(row), error));
        for (size_t site = 0; site < json_array_size(row); site++)
            TRY(matrix_add_cells(matrix_builder, format_cell(json_array_get(row, site)), error));
        TRY(matrix_end_row(matrix_builder, error));
    }
    return STATUS_OK;
}

/* `key` gives the length in units of `columns` bases. */
static status_t read_length(matrix_builder_t *matrix_builder, const json_t *document,
                            const char *key, size_t columns, error_info_t *error)
{
    const json_t *value = json_object_get(document, key);
    if (value == nullptr || json_is_null(value))
        return STATUS_OK;
    double bases = ceil(get_number(value) * columns);
    if (!(bases >= 1 && bases <= POSITION_MAX))
        return set_error(error, ERR_INPUT, "\"%s\" must be a number of bases, %u at most in all",
                         key, POSITION_MAX);
    matrix_builder->length_bp = bases;
    return STATUS_OK;
}

static status_t read_document(matrix_builder_t *matrix_builder, json_t *document,
                              error_info_t *error)
{
    TRY(read_haplotypes(
        matrix_builder,
        json_is_array(document) ? document : json_object_get(document, "haplotypes"), error));
    const json_t *positions = json_object_get(document, "positions");
    if (positions != nullptr && !json_is_null(positions) && !json_is_array(positions))
        return set_error(error, ERR_INPUT, "\"positions\" must be a list of numbers");
    for (size_t k = 0; k < json_array_size(positions); k++) {
        const json_t *position = json_array_get(positions, k);
        TRY(matrix_add_position(matrix_builder, get_number(position), error));
    }
    if (matrix_builder->position_count == 0)
        TRY(read_length(matrix_builder, document, "span", matrix_builder->site_count, error));
    return read_length(matrix_builder, document, "length", 1, error);
}

status_t read_json_matrix(builder_t *builder, lines_t *lines, error_info_t *error)
{
    kstring_t text = KS_INITIALIZE;
    matrix_builder_t matrix_builder = {};
    json_t *document = nullptr;
    status_t status = read_whole_text(&text, lines, error);
    if (status != STATUS_OK)
        goto out;
    json_error_t json_error;
    document = json_loadb(text.s, text.l, JSON_REJECT_DUPLICATES, &json_error);
    status = document != nullptr ? read_document(&matrix_builder, document, error)
                                 : set_error(error, ERR_INPUT,
                                             "the JSON is malformed at line %d, column "
                                             "%d: %s",
                                             json_error.line, json_error.column, json_error.text);
    if (status == STATUS_OK)
        status = matrix_builder_store(&matrix_builder, matrix_has_fractions(&matrix_builder),
                                      builder, error);
out:
    json_decref(document);
    matrix_builder_free(&matrix_builder);
    ks_free(&text);
    return status;
}
