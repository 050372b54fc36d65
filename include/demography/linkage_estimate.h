/* What a fit reports about its linkage disequilibrium term. */
#pragma once

#include <stddef.h>

/* Which rates convert the data to generations. */
typedef enum {
    CLOCK_MUTATION, /* the recombination rate is fitted, so times and sizes scale as 1/μ */
    CLOCK_BOTH,
    CLOCK_RECOMBINATION, /* marker data */
} clock_source_t;

typedef struct {
    size_t individual_count; /* 0 if the fit has no such term */
    clock_source_t clock;
    double recombination_rate; /* over long distances, per base per generation; 0 with a map */
    double rate_variation;
} linkage_estimate_t;
