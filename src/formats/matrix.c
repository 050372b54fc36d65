#include "formats/matrix.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Orientation is judged from this many rows on. So many haplotypes with at most MAX_NARROW_COLUMNS
 * sites could not be fitted, so they are taken for sites of a few haplotypes. */
static constexpr size_t MIN_TRANSPOSED_ROWS = 50;
static constexpr size_t MAX_NARROW_COLUMNS = 4;
static constexpr double MIN_TRANSPOSED_VARIANCE_RATIO = 3;
static constexpr size_t MAX_SAMPLED_MARGINS = 512;
/* A longer "0.000..." is a row of unseparated cells whose second is missing. */
static constexpr size_t MAX_DECIMAL_CELL_BYTES = 20;

static status_t check_shape(const matrix_t *self, builder_t *builder, error_info_t *error)
{
    size_t sample_count = divide_up(self->haplotype_count, 2);
    if (self->haplotype_count < 2)
        return set_error(error, ERR_INPUT, "at least two haplotypes are needed, one a row");
    if (builder->data.head.contig_count > 0)
        return sample_count == builder->data.head.sample_count
                   ? STATUS_OK
                   : set_error(error, ERR_INPUT, "a replicate has %zu haplotypes, unlike the first",
                               self->haplotype_count);
    for (size_t i = 0; i < sample_count; i++)
        TRY(builder_add_sample(builder, nullptr, error));
    return builder_start(builder, error);
}

static status_t store_sites(const matrix_t *self, builder_t *builder, uint32_t contig,
                            uint8_t *call, uint32_t *last, error_info_t *error)
{
    call[self->haplotype_count] = CALL_ABSENT; /* read only if the rows are odd in number */
    for (size_t site = 0; site < self->site_count; site++) {
        uint32_t position = self->position != nullptr ? self->position[site] : site + 1;
        if (self->position != nullptr && site > 0 && position < self->position[site - 1])
            return set_error(error, ERR_INPUT,
                             "position %zu is below the one before it; sort the "
                             "columns, and give each chromosome its own file",
                             site + 1);
        if (self->position != nullptr && self->length > 0 && position > self->length)
            return set_error(error, ERR_INPUT, "position %zu lies past the length", site + 1);
        if (*last == POSITION_MAX)
            return set_error(error, ERR_LIMIT, "position of site %zu exceeds the maximum, %u",
                             site + 1, POSITION_MAX);
        *last = max_size(position, *last + 1);
        for (size_t h = 0; h < self->haplotype_count; h++) {
            uint8_t cell = self->cell[h * self->site_count + site];
            call[h] = cell > 1 ? CALL_MISSING : cell;
        }
        TRY(builder_add_site(builder, contig, *last, call, ANCESTRAL_REF, error));
    }
    return STATUS_OK;
}

status_t matrix_store(const matrix_t *self, builder_t *builder, error_info_t *error)
{
    TRY(check_shape(self, builder, error));
    dataset_head_t *head = &builder->data.head;
    char name[24];
    snprintf(name, sizeof name, "%zu", (size_t)head->contig_count + 1);
    uint32_t contig, last = 0;
    TRY(builder_add_contig(builder, name, &contig, error));
    uint8_t *call = malloc(self->haplotype_count + 1);
    if (call == nullptr)
        return set_memory_error(error);
    status_t status = store_sites(self, builder, contig, call, &last, error);
    free(call);
    head->dropouts = true;
    head->listed = self->position == nullptr || self->length > 0;
    if (self->position == nullptr && self->site_count > 0)
        head->unit = UNIT_COLUMN;
    spans_add(&builder->called, (span_t){contig, 0, max_size(self->length, last), 1});
    return status;
}

/* The field as one character a cell, with '.' for missing; nullptr if it is not cells. */
static const char *normalize_cells(const char *field)
{
    static const char *const spellings[][2] = {
        {"0.0", "0"}, {"1.0", "1"},  {"false", "0"}, {"true", "1"}, {"", "."},
        {"-1", "."},  {"-1.0", "."}, {"NA", "."},    {"nan", "."},
    };
    if (field[0] != '\0' && field[1] == '\0')
        return strchr("01.?N", field[0]) != nullptr ? field : nullptr;
    for (size_t k = 0; k < COUNT_OF(spellings); k++)
        if (strcasecmp(field, spellings[k][0]) == 0)
            return spellings[k][1];
    size_t length = strnlen(field, MAX_DECIMAL_CELL_BYTES + 1);
    bool is_decimal = length > 2 && length <= MAX_DECIMAL_CELL_BYTES && field[1] == '.' &&
                      strspn(field + 2, "0") == length - 2;
    if (is_decimal || strpbrk(field, "eE") != nullptr) { /* as printf and numpy.savetxt write */
        char *end;
        double value = strtod(field, &end);
        return *end != '\0' ? nullptr : value == 0 ? "0" : value == 1 ? "1" : nullptr;
    }
    return field[strspn(field, "01.?N")] == '\0' ? field : nullptr;
}

bool matrix_is_cells(const char *field)
{
    return normalize_cells(field) != nullptr;
}

status_t matrix_add_cells(matrix_builder_t *self, const char *field, error_info_t *error)
{
    const char *cells = normalize_cells(field);
    if (cells == nullptr)
        return set_error(error, ERR_INPUT,
                         "row %zu has '%.40s' where 0 or 1 should be; a row is one "
                         "haplotype, and a missing call is '.'",
                         self->row_count + 1, field);
    size_t count = strlen(cells);
    if (!array_reserve(&self->cell, &self->cell_capacity, self->cell_count + count))
        return set_memory_error(error);
    for (size_t k = 0; k < count; k++)
        self->cell[self->cell_count++] = cells[k] == '0' ? 0 : cells[k] == '1' ? 1 : MATRIX_MISSING;
    return STATUS_OK;
}

status_t matrix_end_row(matrix_builder_t *self, error_info_t *error)
{
    size_t length = self->cell_count - self->row_count++ * self->site_count;
    if (self->row_count == 1)
        self->site_count = length;
    if (length != self->site_count)
        return set_error(error, ERR_INPUT, "row %zu has %zu sites, and the first has %zu",
                         self->row_count, length, self->site_count);
    return STATUS_OK;
}

status_t matrix_add_position(matrix_builder_t *self, double position, error_info_t *error)
{
    if (!(position >= 0 && position <= POSITION_MAX))
        return set_error(error, ERR_INPUT, "position %zu must be a number from 0 to %u",
                         self->position_count + 1, POSITION_MAX);
    if (!array_reserve(&self->position, &self->position_capacity, self->position_count + 1))
        return set_memory_error(error);
    self->position[self->position_count++] = position;
    return STATUS_OK;
}

bool matrix_has_fractions(const matrix_builder_t *self)
{
    bool any_fraction = false;
    for (size_t k = 0; k < self->position_count; k++) {
        if (self->position[k] > 1)
            return false;
        any_fraction |= self->position[k] != floor(self->position[k]);
    }
    return any_fraction;
}

/* The variance, among rows or among columns, of the fraction of cells that are 1. */
static double compute_margin_variance(const matrix_builder_t *self, bool among_rows)
{
    size_t count = among_rows ? self->row_count : self->site_count;
    size_t length = among_rows ? self->site_count : self->row_count;
    size_t stride = among_rows ? self->site_count : 1, step = among_rows ? 1 : self->site_count;
    double sum = 0, square_sum = 0, sampled_count = 0;
    for (size_t k = 0; k < count; k += 1 + count / MAX_SAMPLED_MARGINS) {
        size_t one_count = 0;
        for (size_t j = 0; j < length; j++)
            one_count += self->cell[k * stride + j * step] == 1;
        double fraction = (double)one_count / (double)length;
        sum += fraction;
        square_sum += fraction * fraction;
        sampled_count++;
    }
    return (square_sum - sum * sum / sampled_count) / sampled_count;
}

/* Sites differ widely in allele frequency, while haplotypes carry about equally many alleles. */
static bool is_transposed(const matrix_builder_t *self)
{
    if (self->row_count < MIN_TRANSPOSED_ROWS || self->site_count == 0)
        return false;
    if (self->site_count <= MAX_NARROW_COLUMNS)
        return true;
    return compute_margin_variance(self, true) >
           MIN_TRANSPOSED_VARIANCE_RATIO * compute_margin_variance(self, false);
}

status_t matrix_reject_transposed(error_info_t *error)
{
    return set_error(error, ERR_INPUT,
                     "the matrix has a row for each site, as IMPUTE's .hap does, and needs a row "
                     "for each haplotype; transpose it, as with datamash -W transpose, or convert "
                     "a .hap with bcftools convert --haplegendsample2vcf");
}

status_t matrix_builder_store(matrix_builder_t *self, bool fractions, builder_t *builder,
                              error_info_t *error)
{
    if (self->position_count > 0 && self->position_count != self->site_count)
        return set_error(error, ERR_INPUT,
                         "there are %zu positions for rows of %zu sites; each "
                         "haplotype must be a row",
                         self->position_count, self->site_count);
    if (self->position_count == 0 && is_transposed(self))
        return matrix_reject_transposed(error);
    uint32_t *position = calloc(self->position_count + 1, sizeof *position);
    if (position == nullptr)
        return set_memory_error(error);
    for (size_t k = 0; k < self->position_count; k++)
        position[k] =
            fmin(ceil(self->position[k] * (fractions ? FRACTION_SCALE : 1)), POSITION_MAX);
    matrix_t matrix = {self->row_count, self->site_count, self->cell, nullptr, 0};
    if (fractions || self->position_count > 0) {
        matrix.position = position;
        matrix.length = fractions ? FRACTION_SCALE : self->length_bp;
        builder->data.head.unit = fractions ? UNIT_FRACTION : UNIT_BASE;
    }
    status_t status = matrix_store(&matrix, builder, error);
    if (status == STATUS_OK)
        builder->data.contig[builder->last_contig].length = self->length_bp;
    free(position);
    self->row_count = self->cell_count = self->position_count = self->site_count = 0;
    return status;
}

void matrix_builder_free(matrix_builder_t *self)
{
    free(self->cell);
    free(self->position);
    *self = (matrix_builder_t){};
}
