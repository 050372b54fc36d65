/* Tables with a row per site and a column per haplotype: PLINK's .tped, and the .haps of SHAPEIT,
 * IMPUTE2, Eagle and Relate. Their samples are named in another file. */
#include <stdlib.h>
#include <string.h>

#include "formats/plink.h"
#include "formats/readers.h"

enum { TPED_POSITION = 3, TPED_COLUMNS };
enum { HAPS_POSITION = 2, HAPS_FIRST_ALLELE, HAPS_SECOND_ALLELE, HAPS_COLUMNS };

/* Smaller numbers in the position column may be allele codes, or a .ped's parents. */
static constexpr uint32_t MIN_DISTINCTIVE_POSITION = 5;

typedef struct {
    builder_t *builder;
    bool is_tped;
    size_t haplotype_count;
    uint8_t *call; /* [haplotype_count + 1] */
} site_reader_t;

static bool has_only(char *const *field, size_t first, size_t end, const char *characters)
{
    for (size_t k = first; k < end; k++)
        if (field[k][0] == '\0' || field[k][strspn(field[k], characters)] != '\0')
            return false;
    return true;
}

/* Six columns are a .bim, unless a variant has the same allele twice. */
bool is_tped(const preview_t *preview)
{
    size_t position_count = 0;
    bool has_letter = false, has_genotypes = false;
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++) {
        uint32_t position;
        double distance;
        if (row->count < TPED_COLUMNS + 2 || !field_parse_number(row->field[2], &distance) ||
            !field_parse_position(row->field[TPED_POSITION], &position) ||
            !has_only(row->field, TPED_COLUMNS, row->count, "ACGTNacgtBDI01234-*."))
            return false;
        char *const *allele = row->field + TPED_COLUMNS;
        position_count += position >= MIN_DISTINCTIVE_POSITION && distance < position;
        has_letter |= strchr("ACGTacgt", allele[0][0]) != nullptr;
        has_genotypes |= row->count >= TPED_COLUMNS + 4 || (strcmp(allele[0], allele[1]) == 0 &&
                                                            strchr("0.", allele[0][0]) == nullptr);
    }
    return has_genotypes && (has_letter || 2 * position_count > preview->row_count) &&
           !is_haps(preview);
}

bool is_haps(const preview_t *preview)
{
    size_t position_count = 0;
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++) {
        uint32_t position;
        if (row->count < HAPS_COLUMNS + 2 ||
            !field_parse_position(row->field[HAPS_POSITION], &position) ||
            !has_only(row->field, HAPS_COLUMNS, row->count, "01?-*") ||
            strcmp(row->field[HAPS_FIRST_ALLELE], row->field[HAPS_SECOND_ALLELE]) == 0)
            return false;
        position_count += position >= MIN_DISTINCTIVE_POSITION;
    }
    return 2 * position_count > preview->row_count;
}

static status_t add_samples(site_reader_t *self, const char *text, error_info_t *error)
{
    for (size_t length; plink_next_token(&text, &length), length > 0;)
        self->haplotype_count++;
    if (self->haplotype_count < 2)
        return set_error(error, ERR_INPUT, "a row needs the alleles of at least two haplotypes");
    for (size_t i = 0; i < divide_up(self->haplotype_count, 2); i++)
        TRY(builder_add_sample(self->builder, nullptr, error));
    self->call = malloc(self->haplotype_count + 1);
    if (self->call == nullptr)
        return set_memory_error(error);
    self->call[self->haplotype_count] = CALL_ABSENT; /* read only if the count is odd */
    return builder_start(self->builder, error);
}

/* The fast path, for single-space-separated characters that are each one of `code`, for alleles 0
 * and 1, or `missing`. It vectorizes. False if the row has anything else. */
static bool parse_regular_calls(site_reader_t *self, const char *text, const char code[2],
                                char missing)
{
    size_t count = self->haplotype_count;
    if (strlen(text) != 2 * count - 1)
        return false;
    uint8_t *restrict call = self->call, is_irregular = 0;
    char first = code[0], second = code[1];
    for (size_t h = 0; h < count; h++) {
        char allele = text[2 * h], separator = text[2 * h + 1];
        is_irregular |= ((allele != first) & (allele != second) & (allele != missing)) |
                        ((separator != ' ') & (separator != '\t') & (separator != '\0'));
        call[h] = allele == missing ? CALL_MISSING : allele != first;
    }
    return is_irregular == 0;
}

/* Sets `allele` to the first two in the row, if they are upper-case bases. */
static bool parse_regular_tped_calls(site_reader_t *self, const char *text, char allele[2])
{
    const char *first = text + strspn(text, "0 \t");
    const char *second = first + strspn(first, (char[]){*first, '0', ' ', '\t', '\0'});
    const char code[2] = {*first, *second != '\0' ? *second : ALLELE_MISSING};
    if (*first == '\0' || strchr("ACGT", *first) == nullptr || strchr("ACGT", *second) == nullptr ||
        !parse_regular_calls(self, text, code, ALLELE_MISSING))
        return false;
    memcpy(allele, code, sizeof code);
    return true;
}

/* These two return the number of calls read. */
static size_t parse_tped_calls(site_reader_t *self, const char **text, char allele[2])
{
    for (size_t h = 0, length; h < self->haplotype_count; h++) {
        const char *token = plink_next_token(text, &length);
        if (length == 0)
            return h;
        self->call[h] = plink_index_allele(allele, plink_encode_allele(token, length));
    }
    return self->haplotype_count;
}

/* '?' is a missing call, '-' the second haplotype of a haploid, and a '*' marks unknown phase. */
static size_t parse_haps_calls(site_reader_t *self, const char **text)
{
    for (size_t h = 0, length; h < self->haplotype_count; h++) {
        const char *token = plink_next_token(text, &length);
        uint8_t call = (uint8_t)(*token - '0');
        if (length == 1 && call <= 1) {
            self->call[h] = call;
            continue;
        }
        if (length == 0 || (length > 1 && strncmp(token + 1, "*", length - 1) != 0) ||
            (call > 1 && *token != '?' && *token != '-'))
            return h;
        self->call[h] = call <= 1 ? call : CALL_MISSING;
        if (h % 2 == 1 && call + self->call[h - 1] == 1)
            self->builder->data.sample[h / 2].unphased++;
    }
    return self->haplotype_count;
}

/* In place of a contig, bcftools writes "1:100_A_G" and IMPUTE2 "---". */
static const char *extract_haps_contig(char *const *field)
{
    char *colon = strchr(field[0], ':');
    if (colon == nullptr && strcmp(field[0], "---") != 0 && strcmp(field[0], field[1]) != 0)
        return field[0];
    char *name = colon != nullptr ? field[0] : field[1];
    colon = strchr(name, ':');
    if (colon == nullptr)
        return "1";
    *colon = '\0';
    return name;
}

static status_t read_site(site_reader_t *self, fields_t row, error_info_t *error)
{
    char *field[HAPS_COLUMNS], allele[2] = {ALLELE_MISSING, ALLELE_MISSING};
    uint32_t contig, position;
    fields_split(&row, field, self->is_tped ? TPED_COLUMNS : HAPS_COLUMNS);
    const char *text = row.rest;
    if (text == nullptr ||
        !field_parse_position(field[self->is_tped ? TPED_POSITION : HAPS_POSITION], &position))
        return set_error(error, ERR_INPUT, "a row needs %s, then the haplotypes' alleles",
                         self->is_tped ? "a contig, an ID, a distance and a position"
                                       : "a contig, an ID, a position and two alleles");
    if (self->call == nullptr)
        TRY(add_samples(self, text, error));
    bool is_regular = self->is_tped ? parse_regular_tped_calls(self, text, allele)
                                    : parse_regular_calls(self, text, "01", '?');
    size_t count = is_regular      ? self->haplotype_count
                   : self->is_tped ? parse_tped_calls(self, &text, allele)
                                   : parse_haps_calls(self, &text);
    if (!is_regular && (count < self->haplotype_count || *text != '\0'))
        return set_error(error, ERR_INPUT, "allele %zu is %s; the first row has %zu, which are %s",
                         count + 1,
                         count < self->haplotype_count ? "missing or invalid" : "in excess",
                         self->haplotype_count, self->is_tped ? "bases or 0" : "0, 1 or ?");
    for (size_t k = 0; !self->is_tped && k < 2; k++) {
        const char *name = field[HAPS_FIRST_ALLELE + k];
        allele[k] = plink_encode_allele(name, strlen(name));
    }
    if (allele[0] == ALLELE_NOT_SNP || allele[1] == ALLELE_NOT_SNP) {
        self->builder->data.head.tally.not_snps++;
        return STATUS_OK;
    }
    if (position == 0 || (self->is_tped && strcmp(field[0], "0") == 0))
        return STATUS_OK; /* unplaced */
    TRY(builder_add_contig(self->builder, self->is_tped ? field[0] : extract_haps_contig(field),
                           &contig, error));
    plink_set_bases(self->builder, allele[0], allele[1]);
    return builder_add_site(self->builder, contig, position, self->call, ANCESTRAL_UNKNOWN, error);
}

static status_t read_sites(builder_t *builder, lines_t *lines, bool is_tped, error_info_t *error)
{
    site_reader_t reader = {builder, .is_tped = is_tped};
    builder->data.head.dropouts = true;
    fields_t row;
    status_t status;
    while ((status = fields_next_row(&row, lines, error)) == STATUS_OK && row.rest != nullptr &&
           (status = read_site(&reader, row, error)) == STATUS_OK) {
    }
    free(reader.call);
    return status;
}

status_t read_tped(builder_t *builder, lines_t *lines, error_info_t *error)
{
    TRY(read_sites(builder, lines, true, error));
    mark_samples_unphased(builder);
    return STATUS_OK;
}

status_t read_haps(builder_t *builder, lines_t *lines, error_info_t *error)
{
    return read_sites(builder, lines, false, error);
}
