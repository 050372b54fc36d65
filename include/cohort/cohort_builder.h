/* The state shared by the stages of cohort_build(), which are declared here in their order. Until
 * the last, contigs are numbered across all the files, whether or not the cohort keeps them. */
#pragma once

#include "cohort/called.h"
#include "dataset/allele_stats.h"
#include "dataset/bits.h"
#include "dataset/names.h"

/* One genotype file. */
typedef struct {
    dataset_t data;           /* a shallow copy, with its sites' positions in bases */
    uint32_t *contig;         /* [its contigs] their indices in the builder */
    uint32_t *sample;         /* [its samples] likewise */
    uint32_t first_anonymous; /* if its format names no samples, the k of its first, "s<k>" */
    size_t chosen_count;      /* of its samples */
    spans_t covered;          /* where it would list a variant */
    bit_runs_t runs;          /* where its sites go in the cohort */
} source_t;

/* One file's part of a contig. */
typedef struct contig_source {
    source_t *source;
    const dataset_contig_t *contig;
    struct contig_source *next;
} contig_source_t;

typedef struct {
    const char *name;
    contig_source_t *sources; /* one for each file that has data on it */
    uint32_t retained;        /* its number in the cohort, or NAME_NONE */
    bool *is_hemizygous;      /* [sample_count] for chosen diploids; nullptr if none is */
} builder_contig_t;

typedef struct {
    const char *name;
    bool diploid;
    uint64_t heterozygous, unphased;
    uint32_t haplotype; /* its first row in the cohort, or NAME_NONE if it is not chosen */
} builder_sample_t;

typedef struct {
    const cohort_request_t *request;
    cohort_t *cohort;
    findings_t *findings;
    arena_t arena;

    size_t source_count, contig_count, sample_count, chosen_count;
    source_t *source;
    builder_contig_t *contig;
    builder_sample_t *sample;
    names_t contig_names, plain_contig_names, sample_names;
    bool has_hemizygous_contigs;

    spans_t allowed;        /* by the shared masks */
    double *allowed_before; /* see spans_accumulate() */
    spans_t called;         /* becomes the cohort's */
} cohort_builder_t;

/* Puts positions in bases, and matches contigs and samples between the files. */
status_t sources_gather(cohort_builder_t *self, error_info_t *error);

/* A contig's number, by any spelling of its name; or NAME_NONE. */
uint32_t sources_find_contig(const cohort_builder_t *self, const char *name);

/* Appends a file's spans to `to`, renumbered by `contig` (NAME_NONE drops them) and in bases. */
void sources_translate(const cohort_builder_t *self, const dataset_t *data, const uint32_t *contig,
                       spans_t from, spans_t *to);

/* Chooses samples, pairs haploids, and makes the cohort's individuals. */
status_t choose_samples(cohort_builder_t *self, error_info_t *error);

/* The sample of that name; otherwise a refusal that blames `field`. */
status_t find_sample(const cohort_builder_t *self, const char *name, const char *field,
                     builder_sample_t **sample, error_info_t *error);

/* Sets `allowed` and `allowed_before`. */
status_t masks_allow(cohort_builder_t *self, error_info_t *error);

typedef struct {
    const char *field; /* the option, for errors */
    bool is_exclusion;
    uint32_t sample; /* the only one that the masks apply to, or NAME_NONE */
} mask_role_t;

/* Adds the masks' intervals to `united`. Rejects masks that match no contig, or that keep bases
 * with hardly any variants. */
status_t masks_unite(cohort_builder_t *self, const dataset_t *const *mask, size_t mask_count,
                     mask_role_t role, spans_t *united, error_info_t *error);

/* Sets each source's `covered`, distinguishing gaps from intervals without variants. */
status_t infer_callable_regions(cohort_builder_t *self, error_info_t *error);

typedef struct {
    const struct spacing *spacing;
    allele_stats_t allele_stats;
    double max_distance_bp; /* longer distances between sites are uncalled gaps */
} marker_query_t;

/* Detects sites that are too sparse for the bases between them to count as called. Rejects them,
 * unless the request accepts markers: then it sets `has_markers` and the cohort's flag. */
status_t markers_check(cohort_builder_t *self, const source_t *source, const marker_query_t *query,
                       bool *has_markers, error_info_t *error);

/* The bases that `region` names or, without one, all but sex chromosomes and organelles. */
status_t region_select(cohort_builder_t *self, spans_t *selected, error_info_t *error);

/* Sets `called`, and what each individual has of it. */
status_t compute_called_regions(cohort_builder_t *self, error_info_t *error);

/* Makes the cohort's contigs, decides where each file's sites go, and renumbers the spans. */
status_t merge_sites(cohort_builder_t *self, error_info_t *error);

/* Brings the positions and the calls there. */
status_t rows_gather(cohort_builder_t *self, error_info_t *error);

/* Call once the individuals' counts are set. */
status_t reject_pseudo_haploid_calls(cohort_builder_t *self, error_info_t *error);

/* These say what the readers left out, and how many calls are missing. */
void add_parse_findings(cohort_builder_t *self);
void add_dropout_findings(cohort_builder_t *self);

/* For a refusal, in `error`, that stops a fit but not a description: there it becomes a finding. */
status_t cohort_builder_reject_unusable(cohort_builder_t *self, const char *code,
                                        const error_info_t *error);
