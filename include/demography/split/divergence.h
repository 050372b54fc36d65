/* Moments of the joint allele frequencies of every pair of populations, by genomic block. None
 * needs phase or an ancestral allele. */
#pragma once

#include "base/monitor.h"
#include "cohort/cohort.h"

static constexpr int DIVERGENCE_MAX_BLOCKS = 100;

typedef struct {
    size_t count; /* at least 1 */
    const uint32_t *individual;
} individual_set_t;

/* Sums over the sites that are called in both populations, of unbiased estimates. With p an
 * allele's frequency, H2 = p(1 - p), H3 = H2 (1 - 2p) and H4 = H2 (1 - 5 H2) are the polynomials
 * that drift only rescales. */
typedef enum {
    MOMENT_BETWEEN,      /* differences between one haplotype of each population */
    MOMENT_WITHIN_FIRST, /* the same between two individuals of one population, if it has two */
    MOMENT_WITHIN_SECOND,
    MOMENT_H2_H2, /* products of the first population's polynomial and the second's */
    MOMENT_H3_H3,
    MOMENT_H4_H2,
    MOMENT_H2_H4,
    /* MOMENT_BETWEEN and the mean of the within-population moments, with each site divided by its
     * H2 among all the populations. Rare alleles, which are young, then count for more. */
    MOMENT_STANDARDIZED_BETWEEN,
    MOMENT_STANDARDIZED_WITHIN,
    MOMENT_COUNT
} moment_t;

typedef struct {
    size_t block_count;
    double total[MOMENT_COUNT];
    double block[DIVERGENCE_MAX_BLOCKS][MOMENT_COUNT];
} pair_moments_t;

typedef struct {
    size_t population_count, block_count;
    double *sum; /* [block][product][population][population] */
} divergence_t;

/* One pass over the genotypes. divergence_free() is safe afterwards, whatever the status. */
status_t divergence_init(divergence_t *self, const cohort_t *cohort,
                         const individual_set_t *population, size_t population_count,
                         size_t threads, const monitor_t *monitor, error_info_t *error);
void divergence_free(divergence_t *self);

void divergence_get_pair(const divergence_t *self, size_t first, size_t second,
                         pair_moments_t *moments);

typedef struct {
    double value, standard_error;
} jackknife_t;

typedef double moment_statistic_t(const double moment[MOMENT_COUNT], const void *context);

/* The statistic of the totals, with its delete-one-block standard error. */
jackknife_t divergence_jackknife(const pair_moments_t *moments, moment_statistic_t *statistic,
                                 const void *context);

/* Hudson's F_ST; NaN if no site differs between the populations. */
double divergence_compute_fst(const double moment[MOMENT_COUNT]);
