/* The splits between fitted populations: the result's `splits`, `tree` and `cross_coalescence`. */
#pragma once

#include "demography/split/pair_split.h"
#include "stages/age_classes.h"

static constexpr int SPLITS_MAX_POPULATIONS = 200;

typedef struct {
    const char *name;
    const age_classes_t *classes;
    const gaussian_likelihood_t *summary;
    const history_t *median;
} fitted_population_t;

status_t splits_describe(run_t *run, const cohort_t *view, const fitted_population_t *population,
                         size_t count, error_info_t *error);
