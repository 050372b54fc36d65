/* A biallelic site on its way from a reader to the builder. */
#pragma once

#include "dataset/builder.h"

/* Deeper calls are scaled down to this, which leaves their genotypes as certain. */
static constexpr int MAX_READ_DEPTH = 63;

/* The reads of each allele behind one diploid call. Both are 0 if they are not known. */
typedef struct {
    uint8_t reference, alternative;
} read_counts_t;

typedef struct {
    uint32_t contig, position;
    char base[2]; /* in upper case, or 0 */
    ancestral_t ancestral;
    uint8_t *call;        /* [2 sample_count] as for builder_add_site() */
    read_counts_t *reads; /* [sample_count], or nullptr */
} snp_t;

static inline read_counts_t read_counts_make(size_t reference, size_t alternative)
{
    size_t depth = reference + alternative;
    if (depth <= MAX_READ_DEPTH)
        return (read_counts_t){reference, alternative};
    alternative = (alternative * MAX_READ_DEPTH + depth / 2) / depth;
    return (read_counts_t){MAX_READ_DEPTH - alternative, alternative};
}

static inline size_t read_counts_get_depth(read_counts_t self)
{
    return self.reference + self.alternative;
}

/* Whether cytosine deamination turns the other allele into `allele`: C into T, or G into A. */
static inline bool snp_is_deamination_product(const snp_t *self, size_t allele)
{
    char from = self->base[!allele], to = self->base[allele];
    return (from == 'C' && to == 'T') || (from == 'G' && to == 'A');
}

/* The number of alternative alleles in a sample's call; above 2 if it is missing or haploid. */
static inline size_t snp_get_dosage(const snp_t *self, size_t sample)
{
    return self->call[2 * sample] + self->call[2 * sample + 1];
}

static inline status_t snp_store(const snp_t *self, builder_t *builder, error_info_t *error)
{
    builder_set_bases(builder, self->base[0], self->base[1]);
    return builder_add_site(builder, self->contig, self->position, self->call, self->ancestral,
                            error);
}
