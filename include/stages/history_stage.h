/* The stage that every job begins with: a history, fitted or taken from an earlier result. Either
 * way it sets the run's answer, and the members `history`, `informative_generations` and `fit`. */
#pragma once

#include "stages/age_classes.h"

/* Fits `request`, which is that of the youngest class, and any older classes, in `fraction` of the
 * remaining job. The members go to the run's result, with `checks` too. */
status_t history_stage_fit(run_t *run, const fit_request_t *request, const age_classes_t *classes,
                           double fraction, error_info_t *error);

/* The members go to the run's result. `earlier` is already at the run's mutation rate. */
status_t history_stage_reuse(run_t *run, const json_t *earlier, error_info_t *error);
