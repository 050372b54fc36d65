/* Which bases a cohort has called, for this directory alone. A pair of haplotypes has the shared
 * bases, less what either's individual lacks, less their dropouts.
 *
 * A dropout is a missing call in a file that lists only variants. Calls are missing as often at
 * the unlisted bases, so it takes with it the bases back to the previous site. That removes
 * homozygous bases and heterozygous sites at the same rate, and leaves the spacing of a Poisson
 * process as it was, which taking half the way to each neighbour would not. */
#pragma once

#include "base/memory.h"
#include "cohort/cohort.h"
#include "dataset/spans.h"

typedef struct {
    bool restricted;
    spans_t spans; /* if so, the bases that it may have */
} sample_bases_t;

struct cohort_state {
    arena_t arena;

    spans_t called;
    double *before;                 /* [spans + 1] see spans_accumulate() */
    sample_bases_t *sample_calls;   /* [individuals] */
    const uint64_t *dropout;        /* [haplotypes][row_words], or nullptr */
    bool owns_allele, owns_missing; /* the rows are neither a dataset's nor the dropouts */
};

/* Zero-initialise, and reuse from call to call. */
typedef struct track_scratch {
    spans_t spans;        /* may reach past the range that was asked for */
    const double *before; /* up to a constant */
    double *sums;
    size_t capacity;
} pair_bases_t;

/* The bases of a range at which both haplotypes are called. False if memory ran out. */
bool called_in_pair(pair_bases_t *self, const cohort_t *cohort, uint32_t first, uint32_t second,
                    cohort_range_t range);

void called_free(pair_bases_t *self);

/* Restricts an individual to the bases in `spans`, or to those outside. False if memory ran out. */
bool called_restrict(sample_bases_t *sample_calls, size_t contig_count, const spans_t *spans,
                     bool outside);

/* Makes an individual's calls missing outside its own bases, and counts what is left. */
status_t called_update_counts(cohort_t *cohort, size_t individual, error_info_t *error);

/* While a view is being built: makes ranges, in any order, uncalled in one individual, and updates
 * its counts. The pointers `allele` and `missing` may change. */
status_t called_exclude_ranges(cohort_t *cohort, size_t individual, const cohort_range_t *range,
                               size_t range_count, error_info_t *error);
