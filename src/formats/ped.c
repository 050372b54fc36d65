/* PLINK's .ped: a row per sample, with six columns of pedigree and then its genotypes. */
#include <stdlib.h>
#include <string.h>

#include "formats/plink.h"
#include "formats/readers.h"

static constexpr size_t PEDIGREE_COLUMNS = 6;

typedef struct {
    plink_names_t names;
    size_t variant_count;
    bool is_compound;  /* a genotype is one token, such as "AG" */
    char (*allele)[2]; /* [variant_count] */
    uint8_t *calls;    /* a row per sample */
    size_t calls_capacity;
} ped_reader_t;

/* A matrix of dosages has only 0, 1 and 2, in the first columns too. */
bool is_ped(const preview_t *preview)
{
    bool has_name = false, has_allele = false;
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++) {
        if (row->count <= PEDIGREE_COLUMNS || !is_plink_sample_row(row->field, row->count))
            return row > preview->row && row->count <= PEDIGREE_COLUMNS && has_name && has_allele;
        has_name |= strlen(row->field[1]) > 1 || strchr("012", row->field[1][0]) == nullptr ||
                    strcmp(row->field[PEDIGREE_COLUMNS - 1], "-9") == 0;
        for (size_t k = PEDIGREE_COLUMNS; k < row->count; k++) {
            if (row->field[k][strspn(row->field[k], "ACGTNacgtBDI01234-*.")] != '\0')
                return false;
            has_allele |= strpbrk(row->field[k], "ACGTacgt234") != nullptr;
        }
    }
    return has_name && has_allele;
}

static status_t count_variants(ped_reader_t *self, const char *text, error_info_t *error)
{
    size_t token_count = 0, length;
    self->is_compound = true;
    for (; plink_next_token(&text, &length), length > 0; token_count++)
        self->is_compound &= length == 2;
    if (token_count == 0 || (!self->is_compound && token_count % 2 != 0))
        return set_error(error, ERR_INPUT,
                         "the PLINK .ped row has %zu alleles; it needs two for each variant",
                         token_count);
    self->variant_count = self->is_compound ? token_count : token_count / 2;
    self->allele = malloc(self->variant_count * sizeof *self->allele);
    if (self->allele == nullptr)
        return set_memory_error(error);
    memset(self->allele, ALLELE_MISSING, self->variant_count * sizeof *self->allele);
    return STATUS_OK;
}

/* Returns the number of genotypes read, which is less than `variant_count` in a short row. */
static size_t pack_calls(ped_reader_t *self, const char **text, uint8_t *packed)
{
    static const uint8_t code_of_sum[] = {PLINK_FIRST_HOMOZYGOUS, PLINK_HETEROZYGOUS,
                                          PLINK_SECOND_HOMOZYGOUS, PLINK_MISSING};
    const char *end = strchr(*text, '\0');
    for (size_t variant = 0; variant < self->variant_count; variant++) {
        /* The fast path: " A G" and a separator, with both alleles seen before. */
        const char *cell = *text, *known = self->allele[variant];
        if (end - cell > 4 && (cell[0] == ' ') & (cell[2] == ' ') & (cell[4] == ' ') &
                                  ((cell[1] == known[0]) | (cell[1] == known[1])) &
                                  ((cell[3] == known[0]) | (cell[3] == known[1])) &
                                  (cell[1] != ALLELE_MISSING) & (cell[3] != ALLELE_MISSING)) {
            packed[variant / PLINK_CALLS_PER_BYTE] |=
                code_of_sum[(cell[1] == known[1]) + (cell[3] == known[1])]
                << 2 * (variant % PLINK_CALLS_PER_BYTE);
            *text += 4;
            continue;
        }
        size_t first_length, second_length;
        const char *first = plink_next_token(text, &first_length), *second = first + 1;
        if (self->is_compound)
            second_length = first_length = first_length == 2;
        else
            second = plink_next_token(text, &second_length);
        if (second_length == 0)
            return variant;
        char *seen = self->allele[variant];
        size_t sum = plink_index_allele(seen, plink_encode_allele(first, first_length));
        sum += plink_index_allele(seen, plink_encode_allele(second, second_length));
        packed[variant / PLINK_CALLS_PER_BYTE] |= code_of_sum[min_size(sum, 3)]
                                                  << 2 * (variant % PLINK_CALLS_PER_BYTE);
    }
    return self->variant_count;
}

static status_t read_row(ped_reader_t *self, fields_t row, error_info_t *error)
{
    char *field[PEDIGREE_COLUMNS];
    fields_split(&row, field, PEDIGREE_COLUMNS);
    const char *text = row.rest;
    if (text == nullptr)
        return set_error(error, ERR_INPUT, "the PLINK .ped row has no genotypes");
    if (self->names.count == 0)
        TRY(count_variants(self, text, error));
    size_t row_bytes = divide_up(self->variant_count, PLINK_CALLS_PER_BYTE);
    size_t offset = self->names.count * row_bytes;
    if (!array_reserve(&self->calls, &self->calls_capacity, offset + row_bytes))
        return set_memory_error(error);
    size_t count = pack_calls(self, &text, memset(self->calls + offset, 0, row_bytes));
    if (count < self->variant_count || *text != '\0')
        return set_error(error, ERR_INPUT,
                         "sample '%.60s' has %s genotypes than the %zu of the first PLINK .ped row",
                         field[1], count < self->variant_count ? "fewer" : "more",
                         self->variant_count);
    return plink_names_add(&self->names, field[0], field[1], error);
}

static status_t read_rows(ped_reader_t *self, builder_t *builder, lines_t *lines,
                          error_info_t *error)
{
    for (fields_t row;;) {
        TRY(fields_next_row(&row, lines, error));
        if (row.rest == nullptr)
            break;
        TRY(read_row(self, row, error));
    }
    size_t capacity = 0, row_bytes = divide_up(self->variant_count, PLINK_CALLS_PER_BYTE);
    builder->data.head.payload_variant_count = self->variant_count;
    TRY(plink_names_store(&self->names, builder, &capacity, error));
    TRY(plink_append_payload(builder, &capacity, self->allele, 2 * self->variant_count, error));
    return plink_append_payload(builder, &capacity, self->calls, self->names.count * row_bytes,
                                error);
}

status_t read_ped(builder_t *builder, lines_t *lines, error_info_t *error)
{
    ped_reader_t reader = {};
    status_t status = read_rows(&reader, builder, lines, error);
    plink_names_free(&reader.names);
    free(reader.allele);
    free(reader.calls);
    return status;
}
