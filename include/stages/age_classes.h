/* One population's samples, partitioned by age. Each class is screened and fitted by itself, since
 * drift between the sampling times looks like structure, and its calls have their own errors. */
#pragma once

#include "screening/screen.h"
#include "stages/run.h"

typedef struct {
    double age_gen; /* the mean */
    sample_selection_t selection;
} age_class_t;

typedef struct {
    size_t count;      /* at least 1 */
    age_class_t *item; /* youngest first */
} age_classes_t;

/* Partitions the listed individuals (nullptr for all), and screens each class as the option
 * `screen` asks. The arrays live in the run's arena. */
status_t age_classes_screen(age_classes_t *self, run_t *run, const cohort_t *cohort,
                            const uint32_t *individual, size_t individual_count,
                            error_info_t *error);

/* A view of `cohort` without what screening excluded from any of `population_count` populations.
 * cohort_free(view) is safe afterwards, whatever the status. */
status_t age_classes_init_view(cohort_t *view, const cohort_t *cohort, const age_classes_t *classes,
                               size_t population_count, error_info_t *error);

fit_request_t age_class_make_request(const age_class_t *self, run_t *run, const cohort_t *view,
                                     const char *stage);

/* Drops the classes that have too little data to fit, unless all have, and derives the grid of the
 * youngest that is left. */
status_t age_classes_derive_grid(age_classes_t *self, run_t *run, const cohort_t *view,
                                 grid_t *grid, error_info_t *error);

/* Fits the run's history to one screened population, in `fraction` of the remaining job. */
status_t age_classes_fit(run_t *run, const cohort_t *cohort, age_classes_t *classes,
                         double fraction, error_info_t *error);

/* Fits the classes after the first, and merges them into `estimate`, the fit of the first under
 * `request`. Its times then count from the present. */
status_t age_classes_merge(const age_classes_t *self, run_t *run, const fit_request_t *request,
                           fit_estimate_t *estimate, error_info_t *error);
