/* One VCF or BCF record, as a reader's thread fills it, and the meaning of its FORMAT fields. */
#pragma once

#include <string.h>

#include "dataset/snp.h"

static constexpr int RECORD_MAX_ALLELES = 250; /* a call of a later one is read as missing */

/* The FORMAT fields that are read, besides GT. */
typedef enum {
    FIELD_DP,
    FIELD_MIN_DP,
    FIELD_AD,
    FIELD_PL,
    FIELD_FT,
    FIELD_PS,
    FIELD_LEN,
    FIELD_DOSAGE, /* DS or HDS */
    FIELD_GP,
    FIELD_PID,
    FIELD_OTHER,
} format_field_t;

/* Bit `field` is set for each field of the set. */
typedef unsigned field_set_t;

typedef struct {
    const char *contig;
    uint32_t position;
    uint32_t end; /* INFO/END, or 0; needed only where `is_reference` */
    bool passed;
    bool is_reference; /* it has no alternative allele but placeholders, like a gVCF's blocks */
    bool is_imputed;   /* its genotypes do not depend on having reads */
    bool has_no_reads; /* in any sample, by INFO; needed only where `is_reference` */
    bool has_reads, has_phase_sets, has_block_lengths; /* whether those arrays are filled */
    char ancestral;                                    /* the first character of INFO/AA, or 0 */
    size_t allele_count;
    char **allele;
    uint8_t *call;          /* [2 sample_count] each below allele_count, or not a call */
    read_counts_t *reads;   /* [sample_count] of the first two alleles */
    uint32_t *phase_set;    /* [sample_count] a hash of PS; PHASE_SET_NONE unless it is phased */
    uint32_t *block_length; /* [sample_count] LEN, or 0 */
} record_t;

static constexpr uint32_t PHASE_SET_NONE = UINT32_MAX;

/* The samples, and what one reader has counted in their calls. */
typedef struct {
    size_t count;
    const char *const *name;
    uint64_t *unphased; /* [count] */
    uint64_t polyploid, failed_calls;
    bool needs_reads;
} sample_stats_t;

/* One sample's column. A negative number is missing. */
typedef struct {
    int allele[2]; /* the first two indices of GT */
    size_t ploidy; /* 0 if there is no GT */
    bool phased, failed;
    int depth, allele_depth[2], likelihood[3];
    bool has_other_reads; /* AD is above 0 for a later allele */
    uint32_t phase_set, block_length;
} call_fields_t;

static constexpr call_fields_t CALL_FIELDS_MISSING = {
    .allele = {-1, -1}, .depth = -1, .allele_depth = {-1, -1}, .likelihood = {-1, -1, -1}};

static inline bool field_set_has(field_set_t set, format_field_t field)
{
    return set >> field & 1;
}

/* Whether an allele is no sequence: "any other", as in a gVCF, or an overlapping deletion. */
static inline bool allele_is_placeholder(const char *allele)
{
    if (allele[0] == '<')
        return strcmp(allele, "<NON_REF>") == 0 || strcmp(allele, "<*>") == 0 ||
               strcmp(allele, "<X>") == 0;
    return allele[0] == '*';
}

/* Sets `is_reference` from the alleles. */
static inline void record_classify(record_t *self)
{
    self->is_reference = true;
    for (size_t k = 1; self->is_reference && k < self->allele_count; k++)
        self->is_reference = allele_is_placeholder(self->allele[k]);
}

format_field_t record_find_field(const char *key, size_t length);

/* Sets the record's flags from the fields that it has, and returns those to read. Where a sample's
 * depth is missing, AD and PL must be read too. */
field_set_t record_plan_fields(record_t *self, field_set_t present, bool needs_reads);

/* Read counts from PL and DP, for a call without AD. */
read_counts_t record_infer_reads(const call_fields_t *fields);

/* Callers write a genotype, usually 0/0, even where no read covers a sample. */
static inline bool call_has_no_reads(const record_t *record, const call_fields_t *fields)
{
    if (record->is_imputed || (fields->phased && fields->ploidy > 1 && !record->is_reference))
        return false;
    if (fields->depth >= 0)
        return fields->depth == 0;
    if (fields->allele_depth[0] >= 0)
        return fields->allele_depth[0] == 0 && fields->allele_depth[1] <= 0 &&
               !fields->has_other_reads;
    const int *likelihood = fields->likelihood;
    return record->has_no_reads || ((likelihood[0] | likelihood[1] | likelihood[2]) == 0 &&
                                    fields->allele[0] < 2 && fields->allele[1] < 2);
}

static inline read_counts_t call_get_reads(const call_fields_t *fields)
{
    const int *allele = fields->allele, *allele_depth = fields->allele_depth;
    if (fields->ploidy != 2 || allele[0] > 1 || allele[1] > 1 || (allele[0] < 0) != (allele[1] < 0))
        return (read_counts_t){};
    if (allele_depth[0] >= 0 && allele_depth[1] >= 0)
        return read_counts_make(allele_depth[0], allele_depth[1]);
    return record_infer_reads(fields);
}

/* Stores one sample's call. */
[[gnu::always_inline]] static inline status_t
record_set_call(const record_t *self, sample_stats_t *sample_stats, size_t sample,
                const call_fields_t *fields, error_info_t *error)
{
    uint8_t call[2];
    for (size_t k = 0; k < 2; k++) {
        int index = fields->allele[k];
        if (self->allele_count == 1 && index == 1) /* the "." under ALT */
            index = -1;
        if (index >= (int)self->allele_count && self->allele_count < RECORD_MAX_ALLELES)
            return set_error(error, ERR_INPUT,
                             "sample %s has allele %d, but the record lists only %zu under ALT",
                             sample_stats->name[sample], index, self->allele_count - 1);
        call[k] = index < 0 || index >= RECORD_MAX_ALLELES ? CALL_MISSING : index;
    }
    if (fields->ploidy == 1)
        call[1] = CALL_ABSENT;
    if (fields->ploidy == 0 && self->is_reference && fields->depth > 0) /* as freebayes writes */
        call[0] = call[1] = 0;
    sample_stats->polyploid += fields->ploidy > 2;
    sample_stats->failed_calls += fields->failed && !self->is_reference;
    if (fields->ploidy > 2 || fields->failed || call_has_no_reads(self, fields))
        call[0] = call[1] = CALL_MISSING;
    bool heterozygous = (call[0] != call[1]) & (call[0] < CALL_ABSENT) & (call[1] < CALL_ABSENT);
    sample_stats->unphased[sample] += heterozygous & !fields->phased;
    memcpy(self->call + 2 * sample, call, sizeof call);
    if (self->has_reads)
        self->reads[sample] = call_get_reads(fields);
    if (self->has_phase_sets)
        self->phase_set[sample] =
            heterozygous && fields->phased ? fields->phase_set % PHASE_SET_NONE : PHASE_SET_NONE;
    if (self->has_block_lengths)
        self->block_length[sample] = fields->block_length;
    return STATUS_OK;
}

/* Whether a FILTER or FT value, which need not end in NUL, says that the record or call failed. */
static inline bool filter_has_failed(const char *text, size_t length)
{
    return length > 0 && !(length == 1 && text[0] == '.') &&
           !(length == 4 && memcmp(text, "PASS", 4) == 0);
}

/* Any PS value that is not an integer, as a number. 0 if it is missing. */
uint32_t record_hash_phase_set(const char *text, size_t length);
