/* One line of VCF text. htslib's parser is not used, because it converts every INFO and FORMAT
 * field, which takes longer than the fit, and only a few are needed. */
#pragma once

#include "formats/record.h"

static constexpr int VCF_FIXED_COLUMNS = 9;
static constexpr int VCF_MAX_FORMAT_KEYS = 64; /* later keys are not read */
static constexpr int VCF_CACHED_FORMAT_BYTES = 128;

/* The last FORMAT column, parsed. Zero-initialise, and keep one for each thread. */
typedef struct {
    char text[VCF_CACHED_FORMAT_BYTES]; /* empty if it was too long */
    bool has_genotype;
    field_set_t present;
    size_t key_count;
    uint8_t field[VCF_MAX_FORMAT_KEYS]; /* the format_field_t of each key after GT */
} vcf_format_t;

/* The value of `key`, which ends in '=', in a list of pairs; or nullptr. */
char *vcf_find_value(char *list, const char *key, char separator);

/* As record_source_t's parse_record. */
status_t vcf_line_parse(vcf_format_t *format, char *line, size_t length, record_t *record,
                        sample_stats_t *sample_stats, error_info_t *error);
