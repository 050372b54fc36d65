/* Finding the related pairs among all pairs, in memory that is linear in the members. */
#pragma once

#include "screening/state.h"

/* Halfway, on a log scale, between the second and third degrees (Manichaikul et al. 2010). */
static constexpr double MIN_KINSHIP = 0.0884;

/* A member's search stops at this many relatives among the members before it. */
static constexpr int MAX_PAIRS_PER_MEMBER = 16;

typedef struct {
    const double *outbred; /* [members] the distance expected from an unrelated member */
    double min_kinship;    /* of relatives; at least MIN_KINSHIP */
} kinship_test_t;

typedef struct {
    uint32_t member[2]; /* increasing */
    float kinship;
    bool is_duplicate;
} kinship_pair_t;

/* The caller provides `pair`, with capacity for MAX_PAIRS_PER_MEMBER for each member. */
typedef struct {
    size_t count;
    kinship_pair_t *pair; /* duplicates first, then by decreasing kinship */
    bool is_truncated;    /* some member may have more relatives */
} kinship_pairs_t;

/* Compares the members that are not marked. */
void kinship_pairs_find(kinship_pairs_t *self, const screening_state_t *screening,
                        const kinship_test_t *test);
