/* The fit of several populations, which schemas/populations.json describes. */
#pragma once

#include "job/population_list.h"

/* Turns the cost of one fit of all the samples into that of the populations and their splits. */
void populations_scale_cost(const population_list_t *list, const run_t *run, job_cost_t *cost);

/* Sets `populations`, `splits`, `tree` and the members that stand for all in the result. It fails
 * only if no population can be fitted. */
status_t populations_fit(const population_list_t *list, run_t *run, error_info_t *error);
