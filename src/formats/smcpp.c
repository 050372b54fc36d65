/* SMC++'s input: a JSON header, then run-length rows of `span d u n`, with three more columns for a
 * second population. Only the distinguished pair's genotype `d` is read, as one individual. */
#include <string.h>

#include <jansson.h>

#include "formats/readers.h"

static const char SIGNATURE[] = "# SMC++";

enum { SPAN, GENOTYPE, POPULATION_COLUMNS = 3, MAX_COLUMNS = 1 + 2 * POPULATION_COLUMNS };

/* Heterozygous rows stand for one base, or for a few that are adjacent. */
static constexpr uint32_t MAX_HETEROZYGOUS_SPAN = 1000;
/* Without a mask, vcf2smc writes a centromere as one homozygous row. A row is taken for such a gap
 * if it is this many times the mean span. */
static constexpr double GAP_SPAN_RATIO = 1000;
static constexpr uint32_t MIN_GAP_BP = 20000;

typedef struct {
    builder_t *builder;
    size_t genotype_column, row_count;
    uint32_t contig, position;
    spans_t long_rows; /* separated by one base, so that they are not merged */
} smcpp_reader_t;

bool is_smcpp(const preview_t *preview)
{
    return strncmp(preview->text, SIGNATURE, strlen(SIGNATURE)) == 0;
}

/* "dist" lists each population's distinguished haplotypes as [sample, index]. */
static status_t read_header(smcpp_reader_t *self, const json_t *header, error_info_t *error)
{
    const json_t *populations = json_object_get(header, "dist");
    size_t population =
        json_array_size(populations) > 1 && json_array_size(json_array_get(populations, 0)) == 0;
    const json_t *pair = json_array_get(populations, population);
    if (json_array_size(pair) == 1)
        return set_error(error, ERR_INPUT,
                         "the distinguished pair of this SMC++ file spans two populations; give "
                         "the VCF, with `populations`");
    self->genotype_column = GENOTYPE + population * POPULATION_COLUMNS;
    const char *name = json_string_value(json_array_get(json_array_get(pair, 0), 0));
    self->builder->data.head.has_sample_names = name != nullptr;
    TRY(builder_add_sample(self->builder, name, error));
    TRY(builder_start(self->builder, error));
    return builder_add_contig(self->builder, "1", &self->contig, error);
}

static status_t read_row(smcpp_reader_t *self, fields_t row, error_info_t *error)
{
    static const uint8_t heterozygous[2] = {0, 1};
    char *field[MAX_COLUMNS];
    uint32_t length, genotype = 0;
    size_t count = fields_split(&row, field, MAX_COLUMNS);
    bool is_complete = count >= self->genotype_column + POPULATION_COLUMNS;
    bool is_missing = is_complete && strcmp(field[self->genotype_column], "-1") == 0;
    if (!is_complete || !field_parse_position(field[SPAN], &length) ||
        !(is_missing || field_parse_position(field[self->genotype_column], &genotype)) ||
        genotype > 2 || (genotype == 1 && length > MAX_HETEROZYGOUS_SPAN))
        return set_error(error, ERR_INPUT,
                         "an SMC++ row needs a span, a genotype from -1 to 2, and two counts; a "
                         "heterozygous span is at most %u",
                         MAX_HETEROZYGOUS_SPAN);
    if (length > POSITION_MAX - self->position)
        return set_error(error, ERR_LIMIT, "the spans sum to more than %u bases", POSITION_MAX);
    span_t span = {self->contig, self->position, self->position + length, 1};
    self->position = span.end;
    if (is_missing)
        return STATUS_OK;
    self->row_count++;
    spans_add(&self->builder->called, span);
    if (length >= MIN_GAP_BP)
        spans_add(&self->long_rows, (span_t){span.contig, span.start + 1, span.end, 1});
    for (uint32_t position = span.start; genotype == 1 && position < span.end; position++)
        TRY(builder_add_site(self->builder, self->contig, position + 1, heterozygous,
                             ANCESTRAL_UNKNOWN, error));
    return STATUS_OK;
}

static void remove_gaps(smcpp_reader_t *self)
{
    spans_t *rows = &self->long_rows;
    double mean_bp = spans_bases(&self->builder->called) / (double)max_size(self->row_count, 1);
    size_t gap_count = 0;
    for (size_t k = 0; k < rows->count; k++)
        if (span_bases(rows->span[k]) > GAP_SPAN_RATIO * mean_bp)
            rows->span[gap_count++] = rows->span[k];
    rows->count = gap_count;
    spans_subtract(&self->builder->called, rows);
}

status_t read_smcpp(builder_t *builder, lines_t *lines, error_info_t *error)
{
    char *line;
    TRY(lines_next(lines, &line, error));
    smcpp_reader_t reader = {.builder = builder};
    json_t *header = json_loads(line != nullptr ? strchrnul(line, '{') : "", 0, nullptr);
    status_t status = read_header(&reader, header, error);
    json_decref(header);
    for (fields_t row; status == STATUS_OK &&
                       (status = fields_next_row(&row, lines, error)) == STATUS_OK &&
                       row.rest != nullptr;)
        status = read_row(&reader, row, error);
    if (status == STATUS_OK)
        remove_gaps(&reader);
    spans_free(&reader.long_rows);
    builder->data.head.listed = true;
    mark_samples_unphased(builder);
    return status;
}
