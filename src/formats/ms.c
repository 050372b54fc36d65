/* The output of ms and of the simulators that imitate it. Each replicate is a contig. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/rng.h"
#include "formats/matrix.h"
#include "formats/readers.h"

/* With more heterozygous sites than this in a rounding step, the spacing of those sites is lost. */
static constexpr double MAX_HETEROZYGOTES_PER_STEP = 0.75;
/* Fewer sites do not show whether positions collide by rounding. */
static constexpr size_t MIN_ROUNDED_SITES = 20;

typedef struct {
    builder_t *builder;
    matrix_builder_t matrix_builder;
    size_t haplotype_count; /* 0 until a replicate has had sites */
    size_t empty_count;     /* replicates without sites, which wait for that number */
    uint32_t stated_sites;
    size_t decimal_count; /* the most that a position of at least 0.1 has, in any replicate */
} reader_t;

/* Trees may come between the "//" and the first "segsites:", and fill the preview. */
bool is_ms(const preview_t *preview)
{
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++)
        if (strcmp(row->field[0], "segsites:") == 0 ||
            (strcmp(row->field[0], "//") == 0 && row->count == 1))
            return true;
    return false;
}

/* From "-r RHO LENGTH" in the command. */
static void read_length(matrix_builder_t *matrix_builder, fields_t command)
{
    for (const char *field; (field = fields_next(&command)) != nullptr;) {
        char *value[2];
        if (strcmp(field, "-r") == 0 && fields_split(&command, value, 2) == 2)
            field_parse_position(value[1], &matrix_builder->length_bp);
    }
}

/* The mean number of sites at which two haplotypes differ. */
static double compute_mean_differences(const matrix_builder_t *matrix)
{
    size_t difference_count = 0, pair_count = matrix->row_count / 2;
    for (size_t pair = 0; pair < pair_count; pair++) {
        const uint8_t *first = matrix->cell + 2 * pair * matrix->site_count;
        for (size_t site = 0; site < matrix->site_count; site++)
            difference_count += first[site] != first[matrix->site_count + site];
    }
    return (double)difference_count / (double)max_size(pair_count, 1);
}

/* ms prints four decimals, so on a long contig several sites share a position. Left there, or moved
 * to adjacent bases, they would look like clusters from very old genealogies. Each is therefore
 * drawn uniformly from its rounding interval, in order. */
static status_t spread_rounded_positions(reader_t *self, error_info_t *error)
{
    matrix_builder_t *matrix = &self->matrix_builder;
    double *position = matrix->position, step = pow(10, -(double)self->decimal_count);
    size_t count = matrix->position_count;
    if (count < MIN_ROUNDED_SITES || self->decimal_count == 0 || step * FRACTION_SCALE <= 1 ||
        (matrix->length_bp > 0 && step * matrix->length_bp < 2))
        return STATUS_OK;
    double heterozygote_count = compute_mean_differences(matrix) * step;
    if (heterozygote_count > MAX_HETEROZYGOTES_PER_STEP)
        return set_error(error, ERR_INPUT,
                         "positions are rounded to %zu decimals, so %.1f heterozygous sites share "
                         "each on average; simulate with more precision, as with -p 10",
                         self->decimal_count, heterozygote_count);
    rng_t rng = rng_stream(0, self->builder->data.head.contig_count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && position[end] == position[first])
            end++;
        double lower = fmax(position[first] - step / 2, 0);
        double upper = fmin(position[first] + step / 2, 1);
        if (first > 0 && position[first - 1] <= position[first])
            lower = fmax(lower, position[first - 1]);
        if (end < count && position[end] > position[first])
            upper = fmin(upper, (position[first] + position[end]) / 2);
        for (size_t k = first; k < end; k++) /* the minimum of the remaining uniform draws */
            position[k] = lower = upper - (upper - lower) * pow(rng_uniform(&rng), 1.0 / (end - k));
    }
    return STATUS_OK;
}

static status_t end_replicate(reader_t *self, error_info_t *error)
{
    matrix_builder_t *matrix_builder = &self->matrix_builder;
    if (self->stated_sites != matrix_builder->position_count ||
        self->stated_sites != matrix_builder->site_count)
        return set_error(error, ERR_INPUT,
                         "the replicate that ends here has segsites: %u, but %zu "
                         "positions and rows of %zu",
                         self->stated_sites, matrix_builder->position_count,
                         matrix_builder->site_count);
    if (self->stated_sites > 0 && matrix_builder->position[self->stated_sites - 1] > 1) {
        if (matrix_builder->length_bp == 0)
            return set_error(error, ERR_INPUT, "positions in bases need the command's -r option");
        for (size_t k = 0; k < matrix_builder->position_count; k++)
            matrix_builder->position[k] /= matrix_builder->length_bp;
    } else {
        TRY(spread_rounded_positions(self, error));
    }
    if (self->stated_sites > 0) {
        if (self->haplotype_count > 0 && matrix_builder->row_count != self->haplotype_count)
            return set_error(error, ERR_INPUT,
                             "the replicate that ends here has %zu haplotypes, and "
                             "the first %zu",
                             matrix_builder->row_count, self->haplotype_count);
        self->haplotype_count = matrix_builder->row_count;
        TRY(matrix_builder_store(matrix_builder, true, self->builder, error));
    }
    for (; self->haplotype_count > 0 && self->empty_count > 0; self->empty_count--) {
        matrix_builder->row_count = self->haplotype_count;
        TRY(matrix_builder_store(matrix_builder, true, self->builder, error));
    }
    self->stated_sites = 0;
    return STATUS_OK;
}

static status_t read_positions(reader_t *self, fields_t row, error_info_t *error)
{
    for (const char *field; (field = fields_next(&row)) != nullptr;) {
        double position;
        position = field_parse_number(field, &position) ? position : -1;
        TRY(matrix_add_position(&self->matrix_builder, position, error));
        const char *point = strchr(field, '.');
        if (position >= 0.1 && point != nullptr) /* 1.2345e-01 has one decimal more than it shows */
            self->decimal_count =
                max_size(self->decimal_count,
                         strspn(point + 1, "0123456789") + (strpbrk(point, "eE") != nullptr));
    }
    return STATUS_OK;
}

static status_t read_row(reader_t *self, fields_t row, error_info_t *error)
{
    const char *first = fields_next(&row);
    if (strncmp(first, "//", 2) == 0)
        return end_replicate(self, error);
    if (strcmp(first, "segsites:") == 0) {
        if (row.rest == nullptr || !field_parse_position(fields_next(&row), &self->stated_sites))
            return set_error(error, ERR_INPUT, "segsites: must be followed by an integer");
        self->empty_count += self->stated_sites == 0;
    } else if (strcmp(first, "positions:") == 0) {
        return read_positions(self, row, error);
    } else if (self->matrix_builder.position_count > 0) {
        TRY(matrix_add_cells(&self->matrix_builder, first, error));
        return matrix_end_row(&self->matrix_builder, error);
    } else if (self->matrix_builder.length_bp == 0) {
        read_length(&self->matrix_builder, row);
    }
    return STATUS_OK;
}

static status_t read_rows(reader_t *self, lines_t *lines, error_info_t *error)
{
    for (fields_t row;;) {
        TRY(fields_next_row(&row, lines, error));
        if (row.rest == nullptr)
            break;
        TRY(read_row(self, row, error));
    }
    TRY(end_replicate(self, error));
    if (self->haplotype_count == 0)
        return set_error(error, ERR_INPUT, "no replicate has a segregating site; run ms with -t");
    return STATUS_OK;
}

status_t read_ms(builder_t *builder, lines_t *lines, error_info_t *error)
{
    reader_t reader = {.builder = builder};
    status_t status = read_rows(&reader, lines, error);
    matrix_builder_free(&reader.matrix_builder);
    return status;
}
