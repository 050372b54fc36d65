/* Screening in a job. */
#pragma once

#include "screening/screen.h"
#include "stages/run.h"

/* Screens all of `cohort` and fits it as one population, in `fraction` of the remaining job. */
status_t screening_stage_fit_cohort(run_t *run, const cohort_t *cohort, double fraction,
                                    error_info_t *error);

/* The findings alone, for a summary of the data. */
status_t screening_stage_add_findings(const screening_request_t *request, findings_t *findings,
                                      error_info_t *error);
