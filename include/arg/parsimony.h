/* The fewest mutations that reproduce a site's calls on a tree. */
#pragma once

#include "arg/local_tree.h"

typedef struct {
    uint32_t node;  /* the mutation is on the branch above it */
    int32_t parent; /* the index of the nearest mutation above it, or -1 */
    bool allele;    /* the new state */
} mutation_t;

typedef struct {
    bool ancestral_allele;
    size_t count;
    mutation_t *mutation; /* [count] from the oldest node to the youngest */

    int32_t *alt_cost;      /* [nodes] scratch */
    int32_t *last_mutation; /* [nodes] scratch */
} placement_t;

placement_t placement_create(arena_t *arena, size_t haplotype_count);

/* `call` [haplotypes] is 1 for ALT, -1 for REF and 0 for a missing call. Unless `is_fixed`,
 * `ancestral_allele` only breaks a tie at the root. */
void placement_compute(placement_t *self, const local_tree_t *tree, const int8_t *call,
                       bool ancestral_allele, bool is_fixed);
