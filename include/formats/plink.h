/* The payloads of the datasets that are parts of a PLINK fileset.
 *
 *   FORMAT_PLINK_BED       the file itself
 *   FORMAT_PLINK_PED       sample names; two alleles per variant; a row of calls per sample
 *   FORMAT_PLINK_VARIANTS  a plink_variant_t per variant; also FORMAT_MAP, if read from a .map
 *   FORMAT_SAMPLE_LIST     sample names
 *
 * Names are NUL-terminated. A row of calls has two bits for each, low bits first, and is padded to
 * a whole byte. */
#pragma once

#include <htslib/kstring.h>

#include "dataset/builder.h"

enum { PLINK_FIRST_HOMOZYGOUS, PLINK_MISSING, PLINK_HETEROZYGOUS, PLINK_SECOND_HOMOZYGOUS };

static constexpr size_t PLINK_BED_HEADER_BYTES = 3;
static constexpr size_t PLINK_CALLS_PER_BYTE = 4;

/* An allele is one character, such as an upper-case base, or one of these. */
static constexpr char ALLELE_MISSING = '0';
static constexpr char ALLELE_NOT_SNP = 'I';

typedef struct {
    uint32_t contig;
    uint32_t position;  /* 0 if the variant is unplaced */
    char allele[2];     /* ALLELE_MISSING in a .map */
    uint8_t padding[2]; /* zero */
} plink_variant_t;

/* Reduces an allele of `length` characters to one. */
static inline char plink_encode_allele(const char *text, size_t length)
{
    static const char replacement[256] = {
        ['.'] = ALLELE_MISSING,
        ['N'] = ALLELE_MISSING,
        ['I'] = ALLELE_NOT_SNP,
        ['D'] = ALLELE_NOT_SNP,
        ['-'] = ALLELE_NOT_SNP,
        ['*'] = ALLELE_NOT_SNP,
        ['a'] = 'A',
        ['c'] = 'C',
        ['g'] = 'G',
        ['t'] = 'T',
    };
    char replaced = replacement[(unsigned char)*text];
    return (char)(length != 1 ? ALLELE_NOT_SNP : replaced != '\0' ? replaced : *text);
}

/* Sets the next site's bases from two such alleles, if both are bases. */
void plink_set_bases(builder_t *builder, char allele_0, char allele_1);

/* Appends to the payload of the builder's dataset, whose allocated size is `capacity`. */
status_t plink_append_payload(builder_t *builder, size_t *capacity, const void *bytes, size_t size,
                              error_info_t *error);

/* Whether a row starts with the six columns of a .fam. */
bool is_plink_sample_row(char *const *field, size_t count);

/* Sample names: the individual IDs if they are unique, otherwise FAMILY_INDIVIDUAL for all.
 * Zero-initialise. */
typedef struct {
    size_t count;
    names_t individuals;
    kstring_t text[2]; /* indexed by `has_duplicates` */
    bool has_duplicates;
} plink_names_t;

status_t plink_names_add(plink_names_t *self, const char *family, const char *individual,
                         error_info_t *error);

/* Appends the names to the payload, and sets `payload_sample_count`. */
status_t plink_names_store(const plink_names_t *self, builder_t *builder, size_t *capacity,
                           error_info_t *error);

void plink_names_free(plink_names_t *self);

/* Returns the next token of a row separated by spaces or tabs, and advances `text` past it.
 * `length` is 0 at the end of the row. */
static inline const char *plink_next_token(const char **text, size_t *length)
{
    const char *token = *text;
    while (*token == ' ' || *token == '\t')
        token++;
    for (*text = token; (unsigned char)**text > ' ';)
        ++*text;
    *length = *text - token;
    return token;
}

/* The index, 0 or 1, of `allele` among a variant's two, which start as ALLELE_MISSING and are
 * filled in order of appearance. A third allele, or one that is not a SNP's, sets the first to
 * ALLELE_NOT_SNP. */
static inline uint8_t plink_index_allele(char seen[2], char allele)
{
    if (allele == ALLELE_MISSING)
        return CALL_MISSING;
    if ((allele == seen[0]) | (allele == seen[1]))
        return allele == seen[1];
    size_t index = seen[0] != ALLELE_MISSING;
    if (allele != ALLELE_NOT_SNP && seen[index] == ALLELE_MISSING)
        seen[index] = allele;
    else
        seen[0] = ALLELE_NOT_SNP;
    return index;
}

/* Returns the name at `offset` in a part's payload, and advances `offset`. nullptr if it is too
 * long or runs past the end. */
const char *plink_read_name(const dataset_t *part, size_t *offset);

/* The size that a .bed, in the orientation that its header states, has with these dimensions. */
size_t plink_count_bed_bytes(const dataset_t *bed, size_t variant_count, size_t sample_count);

/* Makes a dataset of genotypes from a .bed or .ped and the lists of its variants and samples. For a
 * .ped, `samples` is `calls`. The caller frees `self`, whatever the status. */
status_t plink_join(dataset_t **self, const dataset_t *calls, const dataset_t *variants,
                    const dataset_t *samples, error_info_t *error);
