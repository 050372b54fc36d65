/* A bounded sample of sites at which individuals are compared. Nothing here needs phase. */
#pragma once

#include "base/memory.h"
#include "cohort/cohort.h"
#include "screening/bits.h"

/* Consecutive parts of the genome, whose scatter gives the sampling error. */
static constexpr int SITE_SAMPLE_BLOCKS = 16;

/* Of each set: more would hardly lower the error, which linkage sets. */
static constexpr int SITE_SAMPLE_FST_MEMBERS = 12;

/* Of one member's distances from a bounded number of evenly spaced others. */
typedef struct {
    double mean, lower_quartile, maximum;
} distance_summary_t;

/* Members are numbered by their index in the list that the sample was built from. */
typedef struct {
    size_t member_count; /* 0 if the cohort allows no comparison */
    size_t block_words;
    genotype_word_t *word;        /* [members][SITE_SAMPLE_BLOCKS block_words] */
    genotype_word_t *coarse_word; /* likewise, but only every fourth word */
    distance_summary_t *summary;  /* [members] */
    double mean_distance;         /* stands for a pair with too few calls in common */
    double per_base;              /* turns a distance into differences per called base, roughly */
    double differences;           /* between two haplotypes, in the whole genome */
    const bits_kernels_t *kernels;
} site_sample_t;

/* Linear in the members. The arrays live in `arena`. */
status_t site_sample_build(site_sample_t *self, const cohort_t *cohort, const uint32_t *individual,
                           size_t member_count, arena_t *arena, error_info_t *error);

/* The fraction of sites at which one allele from each member differs; for a member and itself, its
 * heterozygosity. Under random mating all of these have the same expectation. */
double site_sample_compute_distance(const site_sample_t *self, size_t first, size_t second);

/* The same for two different members, from a quarter of the sites; 0 if none is called in both. */
double site_sample_estimate_distance(const site_sample_t *self, size_t first, size_t second);

/* Compares two kinds of distance, block by block. Zero-initialise. */
typedef struct {
    double near[SITE_SAMPLE_BLOCKS], far[SITE_SAMPLE_BLOCKS];
} contrast_t;

typedef struct {
    double value, standard_error;
} excess_t;

/* Adds `weight` times a distance to `near` or `far`. */
void site_sample_add_contrast(const site_sample_t *self, size_t first, size_t second, double weight,
                              double sum[SITE_SAMPLE_BLOCKS]);

/* 1 - near/far, which is the form of F_IS and of F_ST. */
excess_t contrast_compute_excess(const contrast_t *self);

/* The same for sums of the sample's distances, with the error widened in a short genome. */
excess_t site_sample_compute_excess(const site_sample_t *self, const contrast_t *contrast);

/* Hudson's F_ST between two sets of members. A set of one is taken to be as diverse as the other,
 * and two such are judged by their heterozygosity. */
excess_t site_sample_compute_fst(const site_sample_t *self, const uint32_t *first,
                                 size_t first_count, const uint32_t *second, size_t second_count);
