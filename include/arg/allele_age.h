/* The age of a site's mutation, pooled over draws of its local tree. */
#pragma once

#include "arg/local_tree.h"

typedef struct {
    float median, lower, upper; /* generations; the interval is of 95% */
    bool alt_is_derived;
} allele_age_t;

/* A mixture of uniform distributions: one for each draw and each choice of derived allele. */
typedef struct {
    size_t count;
    struct age_interval {
        float lower, upper, weight;
    } *interval;
    float derived_weight[2];
    int32_t *excess; /* [nodes] scratch */
} age_mixture_t;

age_mixture_t age_mixture_create(arena_t *arena, size_t haplotype_count, size_t draw_count);

/* Adds one draw. `call` [haplotypes] is 1 for ALT, -1 for REF and 0 for a missing call; both
 * alleles occur. */
void age_mixture_add_tree(age_mixture_t *self, const local_tree_t *tree, const int8_t *call,
                          float alt_derived_probability);

/* Summarizes the draws added, and empties the mixture. */
allele_age_t age_mixture_finish(age_mixture_t *self);
