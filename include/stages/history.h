/* The history in a job: from its options to a posterior, and from that to the result's `history`
 * and `sampling`, which schemas/history.json and schemas/sampling.json describe. */
#pragma once

#include <jansson.h>

#include "demography/priors/posterior.h"
#include "stages/run.h"

/* The posterior that the job's options ask for. posterior_free() is safe afterwards, whatever the
 * result. */
status_t history_infer(posterior_t **posterior, run_t *run, const gaussian_likelihood_t *summary,
                       error_info_t *error);

/* The processor time of history_infer(), from the options that scale it. */
double history_estimate_seconds(const json_t *spec);

/* Sets `history` in the object `into`, and `sampling` if a sampler ran. */
status_t history_describe(json_t *into, const posterior_t *posterior, const json_t *spec,
                          error_info_t *error);

/* Both of the above for run->summary: sets the members of run->result, and run->history. */
status_t history_infer_median(run_t *run, error_info_t *error);

/* From a finished result's `history`: how the size changed from the older of two times to the more
 * recent. `comparison` is a new reference. */
status_t history_compare(json_t **comparison, const json_t *history, double first_gen,
                         double second_gen, error_info_t *error);
