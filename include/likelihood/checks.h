/* Observed counts beside those that a fitted history expects. */
#pragma once

#include <stddef.h>

static constexpr int CHECK_MAX_CLASSES = 24;

typedef struct {
    size_t class_count;
    double from[CHECK_MAX_CLASSES], to[CHECK_MAX_CLASSES];
    double observed[CHECK_MAX_CLASSES], expected[CHECK_MAX_CLASSES];
    double standard_error[CHECK_MAX_CLASSES]; /* of the observed count, from the blocks */
} check_t;

typedef struct {
    check_t spectrum;  /* sites by minor-allele count, both ends included; none for one diploid */
    size_t haplotypes; /* that the spectrum was projected to */
    size_t first_used; /* classes below this one were left out of the fit */
    check_t distances; /* neighbouring heterozygous sites, by the called bases between them */
    check_t linkage;   /* σ_d², by distance in cM; no classes if the fit has no such term */
} checks_t;
