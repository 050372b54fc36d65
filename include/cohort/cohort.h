/* The genotypes that a job works on: its files merged, its samples chosen, its masks applied.
 * Read-only once built, so threads may share it. Positions are 1-based; a range (start, end]
 * contains the bases start + 1 to end. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/findings.h"
#include "base/memory.h"
#include "base/status.h"
#include "dataset/dataset.h"

typedef struct {
    const char *name;
    uint32_t start, end;           /* the data cover (start, end] */
    size_t first_site, site_count; /* its range of the cohort's sites */
} contig_t;

typedef enum { SEX_UNKNOWN, SEX_FEMALE, SEX_MALE } sex_t;

/* Two haplotypes of one population: a diploid sample, or two haploid ones paired up. Individual i
 * owns haplotypes 2i and 2i + 1. */
typedef struct {
    const char *name;
    double called_bp;
    uint64_t heterozygous_sites;
    double missed_rate; /* of heterozygotes; tracks allow for it, the two counts above do not */
    bool phased;        /* its haplotypes may be compared with other individuals' */
    double age_gen;     /* generations before the present at which it lived; 0 if modern */
    sex_t sex;
    double median_depth;       /* 0 if it is not known */
    double weak_fraction;      /* of `heterozygous_sites`: its own pair's track leaves them out */
    bool is_damaged;           /* its reads show deamination */
    bool has_corrected_counts; /* the cohort's draws and site weights allow for `missed_rate` */
} individual_t;

typedef struct {
    size_t contig_count;
    contig_t *contig;
    size_t individual_count;
    individual_t *individual;
    const char **haplotype_name; /* [2 individual_count] "s.0", "s.1" */

    size_t site_count;  /* a site need not be polymorphic among the chosen individuals */
    uint32_t *position; /* [site_count] increasing within a contig */
    size_t row_words;   /* site s is bit s % 64 of word s / 64 in each row of bits below */
    uint64_t *allele;   /* [haplotypes][row_words] 1 for the alternative allele, 0 if missing */
    uint64_t *missing;  /* [haplotypes][row_words], or nullptr if every call is present */
    uint64_t *ancestral_known, *ancestral_is_alt; /* [row_words] from the AA tag, or nullptr */
    /* [row_words] the alleles differ by a transition; allele 0 is C or G. Both are nullptr unless
     * every file has real bases as alleles. */
    uint64_t *transition, *reference_is_cg;
    /* Both nullptr unless the calls were corrected for depth or damage. Allele counts are then
     * unbiased only in cohort_get_drawn_alleles(), with each site counted `site_weight` times. */
    uint64_t *draw_difference; /* [haplotypes][row_words] */
    float *site_weight;        /* [site_count] */
    uint64_t *weak; /* [haplotypes][row_words] see dataset/call_correction.h; or nullptr */

    uint32_t bin_bp; /* 0, or the width of the bin that a site stands for and ends (psmcfa) */
    bool joint;      /* individuals were called together, so that allele counts mean something */

    /* The sites are a selection of SNPs (array, RADseq, capture, pruned), so their spacing says
     * nothing about diversity. Set only if the request has `accept_markers`. */
    bool has_marker_data;
    const char *marker_evidence; /* completes "its SNPs ...", or nullptr */

    bool lists_called_bases; /* the files or a fine include mask say which bases are callable */

    struct cohort_state *state; /* which bases are called, and the storage */
} cohort_t;

typedef struct {
    const char *sample;
    const dataset_t *mask;
    bool exclude; /* the listed bases are dropped, not kept */
} sample_mask_t;

typedef struct {
    const char *sample; /* nullptr for every sample that is not named */
    double rate;        /* fraction of true heterozygotes that were called homozygous, in [0, 1) */
} missed_rate_t;

/* One row of a sample sheet. */
typedef struct {
    const char *sample;
    double age_gen;
    sex_t sex;
} sample_attributes_t;

/* Lists may be empty and strings nullptr. The datasets must outlive the cohort. */
typedef struct {
    size_t genotype_count, include_count, exclude_count, sample_count;
    const dataset_t *const *genotypes;
    const dataset_t *const *include_mask;
    const dataset_t *const *exclude_mask;
    const char *const *samples;
    const char *region; /* "chr1", "chr1:1-500000", or several with commas between */
    size_t sample_mask_count, missed_count;
    const sample_mask_t *sample_mask;
    const missed_rate_t *missed;
    size_t attribute_count;
    const sample_attributes_t *attributes; /* each must name a sample, chosen or not */
    uint32_t bin_bp;                       /* psmcfa: bases a character; 0 for 100 */
    uint32_t span_bp;                      /* a matrix without positions: bases a column */
    uint32_t length_bp;                    /* ms output without -r: bases a replicate */
    bool accept_markers; /* set `has_marker_data` in place of rejecting sparse markers */
    bool assume_markers; /* scarce SNPs are markers, where they might also be low diversity */
    bool describe_only;  /* nothing will be fitted: unusable data give findings, not refusals */
    size_t threads;
} cohort_request_t;

/* cohort_free() is safe afterwards, whatever the result. */
status_t cohort_build(cohort_t *self, const cohort_request_t *request, findings_t *findings,
                      error_info_t *error);
void cohort_free(cohort_t *self);

typedef struct {
    size_t contig;
    uint32_t start, end;
} cohort_range_t;

/* The first site of the contig past `position`, or the end of the contig's sites. */
size_t cohort_site_after(const cohort_t *self, size_t contig, uint32_t position);

/* Bases of (start, end] that the cohort's shared masks leave called: those in which a variant
 * would have been listed. */
double cohort_called_bp(const cohort_t *self, size_t contig, uint32_t start, uint32_t end);

/* Rows like `allele`, of genotypes drawn from their posterior: `allele` itself if the calls were
 * not corrected, and otherwise from the arena. nullptr if that fails. */
uint64_t *cohort_get_drawn_alleles(const cohort_t *self, arena_t *arena);

/* For `count` sites from `first_site`: how many of the listed haplotypes have a call, and how
 * many carry the alternative allele. */
void cohort_count_alleles(const cohort_t *self, const uint32_t *haplotype, size_t haplotype_count,
                          size_t first_site, size_t count, uint16_t *called, uint16_t *alternative);
