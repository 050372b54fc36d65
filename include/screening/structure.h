/* Clear structure: sets of individuals that are nearer to each other than to the rest. */
#pragma once

#include "screening/state.h"

static constexpr int STRUCTURE_MAX_GROUPS = 64;

typedef struct {
    size_t group_count;
    size_t start[STRUCTURE_MAX_GROUPS +
                 1]; /* group g is retained[start[g]] up to retained[start[g + 1]] */
    double fst;      /* across the first division */
} structure_t;

/* Divides the retained members in two, again and again, for as long as chance cannot
 * explain the F_ST between the parts. Reorders them so that each group stands together, in
 * increasing order. */
status_t structure_find(structure_t *self, screening_state_t *screening, error_info_t *error);
