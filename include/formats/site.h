/* The calls at one position, gathered from any number of records and reduced to two alleles. */
#pragma once

#include "dataset/snp.h"

static constexpr int SITE_MAX_ALLELES = 8;

typedef struct {
    uint32_t contig, position;
    size_t allele_count;
    char base[SITE_MAX_ALLELES]; /* in upper case, the reference first */
    char ancestral;              /* or 0 */
    uint8_t *call;               /* [2 sample_count] indices into `base`, or not a call */
} site_t;

/* The index of a base, which is added if it is new; CALL_MISSING if `base` is full. */
uint8_t site_allele(site_t *self, char base);

/* Adds another record's calls. Those of alleles from `first_new` on are the other part of a split
 * record, and take a haplotype that has the reference; the rest only fill in missing calls. */
void site_merge(site_t *self, const uint8_t *call, size_t sample_count, size_t first_new);

/* Reduces the calls, in place, to two alleles. Of more, one is set against the rest in such a way
 * that every heterozygous sample stays so. */
snp_t site_make_snp(site_t *self, size_t sample_count);

/* Adds that SNP to the builder. */
status_t site_store(site_t *self, builder_t *builder, error_info_t *error);
