/* Screening: which of a cohort's haplotypes may be taken as a random sample of one population.
 * Inbreeding, relatives, an odd sample and structure would each draw a false history. */
#pragma once

#include "base/findings.h"
#include "base/memory.h"
#include "cohort/track.h"
#include "cohort/view.h"

typedef struct {
    const cohort_t *cohort;
    const uint32_t *individual; /* [individual_count], at least one; nullptr for all */
    size_t individual_count;
    double recombination_rate; /* dates runs of homozygosity; 0 if unknown */
    size_t threads;
    size_t max_compared_count; /* above it the quadratic search for relatives is skipped; or 0 */
} screening_request_t;

/* What a fit should use. */
typedef struct {
    size_t pair_count; /* at least 1 */
    pair_t *pair;
    size_t haplotype_count; /* those in the spectrum; may be 0 */
    uint32_t *haplotype;
    size_t excluded_count;
    cohort_exclusion_t *excluded; /* ranges that the fit must not see: see cohort_view_init() */

    size_t retained_count;
    uint32_t *retained; /* the individuals that stand for the population */

    /* The genetic groups among the individuals, including groups that are not retained.
     * Group g is grouped[group_start[g]] up to grouped[group_start[g + 1]]. */
    size_t group_count; /* 0 unless there are two or more */
    size_t *group_start;
    uint32_t *grouped;
    double group_fst; /* across the first division */
} sample_selection_t;

/* Needs no mutation rate, refuses nothing, and says in `findings` what it saw and what a fit does
 * about it. The result's arrays live in `arena`. */
status_t screen_run(sample_selection_t *self, const screening_request_t *request, arena_t *arena,
                    findings_t *findings, error_info_t *error);

/* Takes the individuals as they are. */
status_t screen_skip(sample_selection_t *self, const screening_request_t *request, arena_t *arena,
                     error_info_t *error);
