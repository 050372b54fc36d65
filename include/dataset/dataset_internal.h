/* The representation of a dataset, which is also the content of a packed file (packed.h).
 *
 * Stored files must stay readable, so it grows only by appending: a field at the end of
 * parse_counts_t, a field just before `tally` in dataset_head_t, a value at the end of an enum, or
 * an array at the end of dataset_get_arrays(). Older files read new fields as 0, so a new array's
 * size must be 0 when its fields are. The element structs must not change. */
#pragma once

#include "base/memory.h"
#include "dataset/dataset.h"
#include "dataset/spans.h"

static constexpr int MAX_SAMPLES = 30000; /* so that counts of haplotypes fit 16 bits */
static constexpr int MAX_CONTIGS = 5000000;
static constexpr int MAX_SITES = 2000000000;
static constexpr int MAX_NAME_BYTES = 1000;

typedef enum {
    FORMAT_VCF,
    FORMAT_BCF,
    FORMAT_PSMCFA,
    FORMAT_MULTIHETSEP,
    FORMAT_MS,
    FORMAT_MATRIX,
    FORMAT_BED,
    FORMAT_MAP,
    FORMAT_BED_STATES, /* like the next three masks, it may list unusable bases in `rejected` */
    FORMAT_BEDGRAPH,
    FORMAT_FASTA_MASK,
    FORMAT_REFERENCE_FASTA,
    FORMAT_GFF,
    FORMAT_CONSENSUS,
    FORMAT_SMCPP,
    FORMAT_HAPS,
    FORMAT_TPED,
    FORMAT_PLINK, /* joined from the parts that follow: see formats/fileset.h */
    FORMAT_PLINK_BED,
    FORMAT_PLINK_PED,
    FORMAT_PLINK_VARIANTS,
    FORMAT_SAMPLE_LIST,
    FORMAT_SAMPLE_SHEET, /* see formats/sample_sheet.h */
    FORMAT_COUNT
} format_t;

typedef struct {
    const char *name;
    dataset_kind_t kind;
    bool is_part;             /* one file of a set: it has `payload`, and no calls of its own */
    bool has_distances;       /* its sites are the points of a genetic map */
    bool has_no_contig_names; /* its contigs are numbered by the reader */
} format_traits_t;

extern const format_traits_t FORMAT_TRAITS[FORMAT_COUNT];

/* What positions count. A cohort's options turn all but the first into bases. */
typedef enum { UNIT_BASE, UNIT_BIN, UNIT_COLUMN, UNIT_FRACTION, UNIT_COUNT } unit_t;

static constexpr int FRACTION_SCALE = 2000000000; /* the length of a contig in UNIT_FRACTION */

/* What a reader saw and left out or changed. */
typedef struct {
    uint64_t failed, failed_real; /* SNPs that failed a filter, and how many of them look real */
    uint64_t not_snps;            /* indels and structural variants */
    uint64_t merged;              /* records at the position of an earlier one */
    uint64_t polyploid;           /* calls of more than two alleles, read as missing */
    uint64_t filled;              /* missing calls read as homozygous for the reference */
    uint64_t failed_calls;        /* that FORMAT/FT rejects */
    uint64_t phase_set_breaks;    /* heterozygotes in another phase set than the one before */
    uint64_t restored_calls, undetected_sites; /* see call_correction.h */
} parse_counts_t;

typedef struct {
    uint64_t format, unit;
    uint64_t listed;   /* `called` says which bases are; otherwise that is inferred from sites */
    uint64_t dropouts; /* a missing call stands for unlisted bases too: see called.h */
    uint64_t has_missing, has_ancestral;
    uint64_t sample_count, contig_count, site_count, called_count, uncalled_count, rejected_count,
        text_bytes;
    uint64_t has_substitution;
    uint64_t payload_bytes;
    uint64_t payload_sample_count, payload_variant_count; /* 0 if the file does not state it */
    uint64_t has_sample_names; /* set by formats other than VCF and BCF, which always have them */
    uint64_t has_sample_quality, has_draws;
    uint64_t has_separate_calls; /* the draws are of samples that were not called together */
    uint64_t has_weak_calls;
    parse_counts_t tally;
} dataset_head_t;

typedef struct {
    uint32_t name;   /* offset in `text` */
    uint32_t length; /* 0 if not stated */
    uint32_t first_site, site_count;
} dataset_contig_t;

/* Sample i has rows 2i and 2i + 1. A haploid call leaves the second missing. */
typedef struct {
    uint64_t name;
    uint64_t heterozygous, unphased; /* calls, and those of them whose phase is not known */
    uint64_t first_uncalled, uncalled_count;
} dataset_sample_t;

/* What a sample's read counts show. */
typedef struct {
    float median_depth;
    float unusable_fraction; /* of the bases that count as called, those too shallow to use */
    uint64_t is_damaged;
} sample_quality_t;

/* The rows of `substitution`: the two alleles differ by a transition; allele 0 is C or G. Together
 * they give the allele that cytosine deamination (C to T, G to A) would produce. */
enum { SUBSTITUTION_TRANSITION, SUBSTITUTION_FROM_CG, SUBSTITUTION_ROWS };

struct dataset {
    dataset_head_t head;
    char *text;
    dataset_contig_t *contig;
    dataset_sample_t *sample;
    uint32_t *position;         /* [site_count] increasing within a contig; a map's points */
    uint64_t *allele, *missing; /* [2 sample_count][row words], as in a cohort */
    uint64_t *ancestral;        /* [2][row words] known, and is the alternative allele */
    span_t *called;             /* in some sample; a mask's intervals */
    span_t *uncalled;           /* for each sample, the fraction of those that it lacks */
    span_t *rejected;           /* the SNPs that failed a filter, if any look real */
    double *morgans;            /* [site_count] of a map */
    uint64_t *substitution;     /* [SUBSTITUTION_ROWS][row words] */
    uint8_t *payload;           /* defined by the format; whoever reads it must check its bounds */
    sample_quality_t *sample_quality; /* [sample_count] */
    /* With `has_draws`, see call_correction.h. The drawn alleles are `allele` XOR these rows. */
    uint64_t *draw_difference; /* [2 sample_count][row words] */
    float *site_weight;        /* [site_count] at least 1 */

    bool is_excerpt;
    /* only some regions of the file were read */ /* [2 sample_count][row words] set in both
                                                   * rows of a heterozygote whose own reads
                                                   * would not have detected the site. */
    uint64_t *weak;

    char *label;
    void *mapping; /* if not nullptr, the arrays lie in it */
    size_t mapping_bytes;
};

typedef struct {
    void *pointer; /* the address of one of the dataset's pointers */
    size_t bytes;
} dataset_array_t;

static constexpr int DATASET_ARRAYS = 17;

/* The arrays, in their order in the packed file, with the sizes that the head implies. */
void dataset_get_arrays(const dataset_t *self, dataset_array_t array[DATASET_ARRAYS]);

/* Frees the dataset's arrays, but not the struct. */
void dataset_release(dataset_t *self);

static inline size_t dataset_row_words(const dataset_t *self)
{
    return divide_up(self->head.site_count, 64);
}

static inline const char *dataset_contig_name(const dataset_t *self, size_t contig)
{
    return self->text + self->contig[contig].name;
}

static inline spans_t dataset_get_called(const dataset_t *self)
{
    return (spans_t){.count = self->head.called_count, .span = self->called};
}

static inline spans_t dataset_get_rejected(const dataset_t *self)
{
    return (spans_t){.count = self->head.rejected_count, .span = self->rejected};
}

static inline spans_t dataset_get_uncalled(const dataset_t *self, size_t sample)
{
    const dataset_sample_t *entry = &self->sample[sample];
    if (entry->uncalled_count == 0)
        return (spans_t){};
    return (spans_t){.count = entry->uncalled_count,
                     .span = self->uncalled + entry->first_uncalled};
}
