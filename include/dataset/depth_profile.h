/* The distribution of read depth in a file's calls. */
#pragma once

#include "dataset/snp.h"

typedef struct {
    double count[MAX_READ_DEPTH + 1];
} depth_histogram_t;

/* 0 if the histogram is empty. */
size_t depth_histogram_get_quantile(const depth_histogram_t *self, double probability);

/* Replaces the counts below `min_depth` by a negative binomial's, fitted to those just above. */
void depth_histogram_extrapolate(depth_histogram_t *self, size_t min_depth);

typedef struct {
    size_t *median_depth;     /* [sample_count] 0 for a sample without read counts */
    size_t min_depth;         /* at which both heterozygotes and homozygotes remain */
    double filtered_fraction; /* of the calls with enough reads, those that are missing */
    bool has_random_depth;    /* depths vary as those of real reads do, unlike placeholders */
    bool has_allele_depths;   /* and heterozygotes have about as many reads of each allele */
    bool has_reference_calls; /* false if single samples' files were merged */
} depth_profile_t;

/* The SNPs must all have reads. False if memory ran out. */
bool depth_profile_measure(depth_profile_t *self, const snp_t *snp, size_t snp_count,
                           size_t sample_count, arena_t *arena);
