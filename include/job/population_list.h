/* The populations of a fit, as disjoint sets of the cohort's individuals. */
#pragma once

#include "screening/screen.h"
#include "stages/run.h"

static constexpr int MAX_POPULATIONS = 2000;

typedef enum { POPULATIONS_NAMED, POPULATIONS_PER_SAMPLE, POPULATIONS_FOUND } population_source_t;

/* The arrays live in the run's arena. */
typedef struct {
    population_source_t source;
    size_t count;
    const char **name;
    size_t *individual_count; /* may be 0 */
    uint32_t **individual;
} population_list_t;

/* From the option `populations` or `group_by`; `count` is 0 if the job has neither. */
status_t population_list_read(population_list_t *self, run_t *run, error_info_t *error);

/* From the groups that screening found, the largest first. */
status_t population_list_from_groups(population_list_t *self, run_t *run,
                                     const sample_selection_t *selection, error_info_t *error);
