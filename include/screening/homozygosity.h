/* Runs of homozygosity. A run's length is the number of heterozygous sites that it should have
 * held, so that one scale serves every species and every mask. */
#pragma once

#include "base/memory.h"
#include "cohort/track.h"

/* With equal rates of mutation and recombination, a run of length L is about 2/L units of the grid
 * old (coalescent/history.h): the shortest here are a hundredth as old as a typical pair. */
static constexpr int MIN_RUN_LENGTH = 250;

/* In any population two haplotypes are now and then alike over this length by chance, which is a
 * good part of a short genome. */
static constexpr int CHANCE_LENGTH = 24 * MIN_RUN_LENGTH;

typedef struct {
    size_t first_window, end_window;
    double length, span_bp;
    unsigned interior_end_count; /* of its two, those that lie inside a contig */
} homozygous_run_t;

/* The genome cut into windows, which follow on from one contig to the next: a run may span many
 * short scaffolds. */
typedef struct {
    const cohort_t *cohort;
    size_t count;
    cohort_range_t *range; /* [count] */
    double *called_bp;     /* [count] */
    size_t *first_site;    /* [count + 1] */
    uint32_t *differences; /* [count] scratch */
    homozygous_run_t *run; /* [count] scratch */
    arena_t *arena;        /* holds these arrays, and the runs found */
} windows_t;

/* `heterozygosity`, per base, sets the width. */
status_t windows_init(windows_t *self, const cohort_t *cohort, double heterozygosity,
                      arena_t *arena, error_info_t *error);

/* Called bases, less the fraction in which a heterozygote would be missed: as tracks count them. */
static inline double get_effective_bp(const individual_t *individual)
{
    return individual->called_bp * (1 - individual->missed_rate);
}

/* What one individual shows. */
typedef struct {
    double genome; /* the length of all that is called */
    size_t run_count;
    homozygous_run_t *run;
    double heterozygosity; /* per called base, outside the runs if anything is left */
    double standard_error; /* the relative standard error of its heterozygosity */
} homozygosity_t;

/* `expected` is the heterozygosity that the individual would have if it were not inbred. */
status_t homozygosity_find(homozygosity_t *self, windows_t *windows, uint32_t individual,
                           double expected, error_info_t *error);

/* The fraction of the genome in runs of at least this length. */
double homozygosity_sum_fraction(const homozygosity_t *self, double min_length);

/* The ranges inside those runs, or else all outside them. */
status_t homozygosity_get_ranges(const homozygosity_t *self, const windows_t *windows,
                                 double min_length, bool inside, arena_t *arena,
                                 cohort_range_t **range, size_t *range_count, error_info_t *error);
