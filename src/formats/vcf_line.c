#include "formats/vcf_line.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "formats/fields.h"

enum { CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT };

char *vcf_find_value(char *list, const char *key, char separator)
{
    for (char *at = list; (at = strstr(at, key)) != nullptr; at++)
        if (at == list || at[-1] == separator)
            return at + strlen(key);
    return nullptr;
}

static void read_alleles(record_t *record, char *ref, char *alt)
{
    record->allele[0] = ref;
    record->allele_count = 1;
    if (alt[0] == '.' && alt[1] == '\0')
        return;
    record->allele[record->allele_count++] = alt;
    for (; *alt != '\0' && record->allele_count < RECORD_MAX_ALLELES; alt++)
        if (*alt == ',') {
            *alt = '\0';
            record->allele[record->allele_count++] = alt + 1;
        }
}

/* Whether INFO has the key, with nothing but zeros as its values. */
static bool is_zero_in_info(char *info, const char *key)
{
    const char *value = vcf_find_value(info, key, ';');
    return value != nullptr && value[0] == '0' && strspn(value, "0,") == strcspn(value, ";");
}

static void read_info(record_t *record, char *info, bool has_sample_depth)
{
    record->ancestral = '\0';
    record->end = 0;
    record->has_no_reads = false;
    if (info[0] == '.')
        return;
    const char *value = vcf_find_value(info, record->is_reference ? "END=" : "AA=", ';');
    if (value != nullptr && record->is_reference)
        record->end = min_size(strtoull(value, nullptr, 10), POSITION_MAX);
    else if (value != nullptr)
        record->ancestral = value[0];
    if (record->is_reference && !has_sample_depth)
        record->has_no_reads = is_zero_in_info(info, "DP=") || is_zero_in_info(info, "DP4=");
}

static void read_format(vcf_format_t *self, const char *text, size_t length)
{
    if (length > 0 && length < sizeof self->text && memcmp(self->text, text, length + 1) == 0)
        return;
    *self = (vcf_format_t){.has_genotype = strcmp(text, "GT") == 0 || strncmp(text, "GT:", 3) == 0};
    if (length < sizeof self->text)
        memcpy(self->text, text, length);
    for (const char *key = text + (self->has_genotype ? 3 : 0), *end;
         key < text + length && self->key_count < VCF_MAX_FORMAT_KEYS; key = end + 1) {
        end = strchrnul(key, ':');
        self->field[self->key_count] = record_find_field(key, end - key);
        self->present |= 1 << self->field[self->key_count++];
    }
}

/* Most of a large file is nothing but 0|0, 0/1 and the like, four bytes a sample, for which these
 * loops are vectorised. False, having done nothing that matters, for anything else. */
static bool read_plain_calls(uint8_t *restrict call, const sample_stats_t *sample_stats,
                             const char *restrict text, bool has_alternative)
{
    size_t sample_count = sample_stats->count;
    const uint32_t digits = has_alternative ? 0x00010001 : 0;
    const uint32_t phased = '0' | '|' << 8 | '0' << 16 | '\t' << 24;
    const uint32_t unphased = '0' | '/' << 8 | '0' << 16 | '\t' << 24;
    uint32_t phased_count = 0, unphased_count = 0;
    for (size_t i = 0; i < sample_count; i++) {
        uint32_t word;
        memcpy(&word, text + 4 * i, sizeof word);
        phased_count += (word & ~digits) == phased;
        unphased_count += (word & ~digits) == unphased;
        uint16_t pair = (word & 1) | (word >> 8 & 0x100);
        memcpy(call + 2 * i, &pair, sizeof pair);
    }
    if (phased_count + unphased_count < sample_count)
        return false;
    for (size_t i = 0; unphased_count > 0 && i < sample_count; i++)
        sample_stats->unphased[i] += (text[4 * i + 1] == '/') & (call[2 * i] ^ call[2 * i + 1]);
    return true;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Reads digits, and saturates at INT_MAX; -1 if there are none. */
static inline int read_integer(const char **text)
{
    if (!is_digit(**text))
        return -1;
    size_t value = 0;
    do
        value = min_size(10 * value + (*(*text)++ - '0'), INT_MAX);
    while (is_digit(**text));
    return (int)value;
}

/* Reads a GT, and returns its end; nullptr if it is malformed. */
static inline const char *read_genotype(const char *text, call_fields_t *fields)
{
    if (is_digit(text[0]) && (text[1] == '/' || text[1] == '|') && is_digit(text[2]) &&
        (text[3] == ':' || text[3] == '\t')) {
        fields->allele[0] = text[0] - '0';
        fields->allele[1] = text[2] - '0';
        fields->ploidy = 2;
        fields->phased = text[1] == '|';
        return text + 3;
    }
    fields->phased = true;
    text += *text == '|' || *text == '/'; /* VCF 4.4 may phase the first allele too */
    for (fields->ploidy = 1;; fields->ploidy++, text++) {
        int index = read_integer(&text);
        if (index < 0 && *text++ != '.')
            return nullptr;
        if (fields->ploidy == 1)
            fields->allele[0] = index;
        if (fields->ploidy == 2)
            fields->allele[1] = index;
        if (*text != '/' && *text != '|')
            return *text == ':' || *text == '\t' ? text : nullptr;
        fields->phased &= *text == '|';
    }
}

static inline const char *skip_value(const char *text)
{
    while (*text != ':' && *text != '\t')
        text++;
    return text;
}

/* Reads the integer after a comma, if there is one. */
static inline int read_next_integer(const char **text)
{
    if (**text != ',')
        return -1;
    ++*text;
    return read_integer(text);
}

/* Reads a field's value, and returns a position at or before its end. */
[[gnu::always_inline]] static inline const char *read_value(const char *text, format_field_t field,
                                                            call_fields_t *fields)
{
    if (field == FIELD_DP || field == FIELD_MIN_DP) {
        fields->depth = read_integer(&text);
    } else if (field == FIELD_AD) {
        fields->allele_depth[0] = read_integer(&text);
        fields->allele_depth[1] = read_next_integer(&text);
        while (*text == ',')
            fields->has_other_reads |= read_next_integer(&text) > 0;
    } else if (field == FIELD_PL) {
        fields->likelihood[0] = read_integer(&text);
        fields->likelihood[1] = read_next_integer(&text);
        fields->likelihood[2] = read_next_integer(&text);
    } else if (field == FIELD_FT) {
        fields->failed = filter_has_failed(text, skip_value(text) - text);
    } else if (field == FIELD_PS) {
        fields->phase_set = record_hash_phase_set(text, skip_value(text) - text);
    } else if (field == FIELD_LEN) {
        int length = read_integer(&text);
        fields->block_length = length > 0 ? length : 0;
    }
    return text;
}

/* Reads the `needed` values, which `text` starts with, and stops at or before the sample's tab. */
[[gnu::always_inline]] static inline const char *
read_values(const vcf_format_t *format, field_set_t needed, const char *text, call_fields_t *fields)
{
    for (size_t k = 0; k < format->key_count; k++) {
        format_field_t field = format->field[k];
        if (field_set_has(needed, field)) {
            text = read_value(text, field, fields);
            needed &= ~(1 << field);
            if (needed == 0)
                break;
        }
        text = skip_value(text);
        if (*text != ':')
            break;
        text++;
    }
    return text;
}

/* Each sample's text ends in a tab, the last at `end`. */
static status_t read_calls(record_t *record, sample_stats_t *sample_stats,
                           const vcf_format_t *format, const char *text, const char *end,
                           error_info_t *error)
{
    size_t sample_count = sample_stats->count, i = 0;
    field_set_t needed = record_plan_fields(record, format->present, sample_stats->needs_reads);
    if (format->has_genotype && needed == 0 && !record->has_no_reads &&
        (size_t)(end + 1 - text) == 4 * sample_count &&
        read_plain_calls(record->call, sample_stats, text, record->allele_count > 1))
        return STATUS_OK;
    field_set_t fallback = format->present & (1 << FIELD_AD | 1 << FIELD_PL) & ~needed;
    for (; i < sample_count && text <= end; i++, text++) {
        call_fields_t fields = CALL_FIELDS_MISSING;
        const char *start = text;
        if (format->has_genotype) {
            text = read_genotype(text, &fields);
            if (text == nullptr)
                return set_error(
                    error, ERR_INPUT, "sample %s has '%.*s' where a genotype such as 0/1 should be",
                    sample_stats->name[i], (int)min_size(strcspn(start, ":\t"), 40), start);
            start = text += *text == ':';
        }
        if (needed != 0)
            text = read_values(format, needed, start, &fields);
        if (fields.depth < 0 && fallback != 0 && !record->is_imputed)
            read_values(format, fallback, start, &fields);
        TRY(record_set_call(record, sample_stats, i, &fields, error));
        if (*text != '\t')
            text = memchr(text, '\t', end + 1 - text);
    }
    if (i < sample_count || text <= end)
        return set_error(error, ERR_INPUT,
                         "the record has %s genotypes than the header's %zu samples%s",
                         i < sample_count ? "fewer" : "more", sample_count,
                         i < sample_count ? "; is the file cut short?" : "");
    return STATUS_OK;
}

static status_t read_comment(const char *line, error_info_t *error)
{
    if (strncmp(line, "#CHROM", 6) == 0)
        return set_error(error, ERR_INPUT,
                         "a second header starts here; give the files "
                         "separately, or join them with bcftools concat");
    return STATUS_OK;
}

status_t vcf_line_parse(vcf_format_t *format, char *line, size_t length, record_t *record,
                        sample_stats_t *sample_stats, error_info_t *error)
{
    record->allele_count = 0;
    if (line[0] == '#')
        return read_comment(line, error);
    char *column[VCF_FIXED_COLUMNS], *end = line + length;
    *end = '\t';
    for (size_t k = 0; k < VCF_FIXED_COLUMNS; k++) {
        column[k] = line;
        if (k == INFO && line[0] != '.')
            line = memchr(line, '\t', end + 1 - line);
        while (*line != '\t')
            line++;
        if (line == end)
            return set_error(error, ERR_INPUT,
                             "the record has %zu tab-separated columns, and needs "
                             "%zu; is the file cut short?",
                             k + 1, VCF_FIXED_COLUMNS + sample_stats->count);
        *line++ = '\0';
    }
    if (!field_parse_position(column[POS], &record->position))
        return set_error(error, ERR_INPUT, "POS is '%.40s', not a whole number up to %u",
                         column[POS], POSITION_MAX);
    record->contig = column[CHROM];
    record->passed = !filter_has_failed(column[FILTER], column[INFO] - column[FILTER] - 1);
    read_alleles(record, column[REF], column[ALT]);
    record_classify(record);
    read_format(format, column[FORMAT], line - column[FORMAT] - 1);
    bool has_depth = (format->present & (1 << FIELD_DP | 1 << FIELD_MIN_DP)) != 0;
    if (!format->has_genotype && !(record->is_reference && has_depth)) {
        record->allele_count = 0;
        return STATUS_OK;
    }
    read_info(record, column[INFO], has_depth);
    return read_calls(record, sample_stats, format, line, end, error);
}
