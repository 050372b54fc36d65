/* What a file's allele counts say about how it was made, judged from a sample of its sites. */
#pragma once

#include "dataset/dataset_internal.h"

typedef struct {
    double fixed;      /* fraction of sites at which no call is the reference allele */
    double singletons; /* fraction of polymorphic sites with one copy of an allele */
    double twins;      /* fraction of them whose genotypes are those of the next site */
    double haplotypes; /* the mean number called at a site */
} allele_stats_t;

allele_stats_t compute_allele_stats(const dataset_t *data);
