/* Statistics, from a sample of a file's sites, that distinguish a selection of SNPs from a genome.
 */
#pragma once

#include "cohort/cohort_builder.h"

/* Over pairs of polymorphic sites. */
typedef struct {
    double pair_count;
    double mean_r2;
    double perfect_count; /* pairs with an r^2 of nearly 1 */
} pair_linkage_t;

typedef struct {
    pair_linkage_t adjacent, distant;
} linkage_contrast_t;

status_t measure_linkage_contrast(linkage_contrast_t *self, const dataset_t *data,
                                  error_info_t *error);

/* Singletons in different samples arise on different branches, and are nearly independent. If only
 * a fraction f of the bases was sequenced, in loci longer than a few hundred bases, close pairs of
 * them are 1 / f times as frequent as their mean density predicts. */
typedef struct {
    double observed_pairs, expected_pairs;
} singleton_clustering_t;

/* Distances between sites that exceed `max_distance_bp` are left out, as uncalled gaps. */
status_t measure_singleton_clustering(singleton_clustering_t *self, const cohort_builder_t *builder,
                                      const source_t *source, double max_distance_bp,
                                      error_info_t *error);
