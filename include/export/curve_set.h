/* The curves and splits that one export shows, from one or more results. */
#pragma once

#include "demography/split/tree.h"
#include "export/curve.h"

static constexpr int CURVE_SET_MAX_CURVES = 4000;

/* The splits among the curves from `first_curve` on, which are one result's populations. */
typedef struct {
    size_t first_curve;
    population_tree_t tree;
} curve_tree_t;

/* Zero-initialize. */
typedef struct {
    size_t count, capacity;
    curve_t *curve;
    size_t tree_count, tree_capacity;
    curve_tree_t *tree;

    size_t source_count;  /* results and other programs' files */
    const json_t *result; /* borrowed: the only source, or else nullptr */

    /* If the set is exactly the two populations of one result; at the times of both curves. */
    bool has_cross_rate;
    curve_t cross_size, relative_rate;

    arena_t arena;
} curve_set_t;

/* `label` names the result among several, unless it has a name; nullptr if it is the only source.
 * `population` selects one population, or is nullptr. */
status_t curve_set_add_result(curve_set_t *self, const json_t *result, const char *label,
                              const char *population, error_info_t *error);

/* Appends a copy, with a number after its name if another curve has that name. */
status_t curve_set_append(curve_set_t *self, const curve_t *curve, error_info_t *error);

/* The rates that all the curves share; each is 0 if it is unknown or differs. */
typedef struct {
    double mutation_rate, generation_years;
} shared_rates_t;

shared_rates_t curve_set_get_rates(const curve_set_t *self);

void curve_set_free(curve_set_t *self);
