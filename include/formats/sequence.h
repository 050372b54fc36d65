/* Scans the sequences of a FASTA or FASTQ file, which has one character per base or per bin. */
#pragma once

#include "dataset/builder.h"

/* The characters of each class. The most frequent classes come first. */
typedef struct {
    const char *name; /* for messages */
    format_t format;
    const char *called, *lower_case, *uncalled, *heterozygous, *heterozygous_lower_case;
} alphabet_t;

extern const alphabet_t PSMCFA_ALPHABET, NUCLEOTIDE_ALPHABET;

typedef struct {
    uint32_t contig, position;
} heterozygote_t;

/* Zero-initialise, and set `builder`. Called bases go to the builder's `called`. */
typedef struct {
    builder_t *builder;
    const alphabet_t *alphabet; /* nullptr while only 'N' and '0' have been seen */
    uint32_t contig, position;  /* of the last character */
    spans_t lower_case, uncalled;
    size_t heterozygote_count, heterozygote_capacity;
    size_t lower_case_heterozygote_count;
    heterozygote_t *heterozygote;
} sequence_scanner_t;

/* Chooses the alphabet from FASTA text that starts at the first informative line. */
void sequence_detect_alphabet(sequence_scanner_t *self, const char *text);

/* `title` follows the '>' or '@', and is modified. */
status_t sequence_start(sequence_scanner_t *self, char *title, error_info_t *error);

status_t sequence_scan_line(sequence_scanner_t *self, const char *line, size_t length,
                            error_info_t *error);

/* Whether there are enough IUPAC codes for a diploid consensus. A reference has a few. */
bool sequence_has_heterozygotes(const sequence_scanner_t *self);

/* Whether lower-case bases are about as heterozygous as the others. Then they mark a reference's
 * repeats; otherwise they mark calls that failed. */
bool sequence_is_soft_masked(const sequence_scanner_t *self);

/* Makes the builder's dataset one individual's genotypes, or a mask. */
status_t sequence_store_genotypes(sequence_scanner_t *self, error_info_t *error);
void sequence_store_mask(sequence_scanner_t *self, format_t format);

void sequence_free(sequence_scanner_t *self);
