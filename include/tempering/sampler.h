/* The stages of tempering_run(), and the state that they share. A stage that meets a ladder that
 * will not renew diagnoses it in the report, and sets `passed` to false. */
#pragma once

#include "tempering/tempering.h"

typedef struct {
    ladder_t ladder;
    tempering_settings_t settings; /* with no zeros left */
    tempering_report_t *report;
    const monitor_t *monitor;
    monitor_t cancel_only; /* for side work, whose progress is not the sampler's */
    double progress;
} sampler_t;

/* A ladder of one rung. ladder_free() is safe afterwards, whatever the result. */
status_t sampler_init(sampler_t *self, tempering_report_t *report, const model_t *model,
                      const tempering_settings_t *settings, uint64_t seed, const monitor_t *monitor,
                      error_info_t *error);

/* Reports the larger of `fraction` and the progress so far, and checks for a cancellation. */
status_t sampler_report_progress(sampler_t *self, double fraction, error_info_t *error);

/* A separate population on the same rungs. ladder_free() is safe afterwards. */
status_t sampler_create_population(sampler_t *self, ladder_t *population, size_t chain_count,
                                   error_info_t *error);

/* Runs a phase on `ladder` until it renews or runs out of rounds. By the forecast, it moves the
 * progress toward `progress_at_end`. */
status_t sampler_renew(sampler_t *self, ladder_t *ladder, renewal_t *phase, double progress_at_end,
                       error_info_t *error);

/* Records that `ladder` has failed to replace what was born before round `reference`. */
void sampler_record_failure(sampler_t *self, ladder_t *ladder, size_t reference);

/* Applies the remedy for the last failure, unless too many have been tried. */
status_t sampler_recover(sampler_t *self, bool *recovered, error_info_t *error);

/* The mixing check, on a population of its own. */
status_t sampler_check_mixing(sampler_t *self, bool *passed, error_info_t *error);

/* Fills a reservoir from rung `bottom`, then drops the rungs below it, carrying ln Z forward. */
status_t sampler_compress(sampler_t *self, size_t bottom, bool *passed, error_info_t *error);

/* Builds the ladder up to weight 1, recovering from the failures that it can. */
status_t sampler_build_ladder(sampler_t *self, double progress_at_end, bool *passed,
                              error_info_t *error);

/* The warm-up, then the stationary phase, which leaves at least `sample_count` configurations of
 * the top rung in new `batches`. */
status_t sampler_draw(sampler_t *self, batches_t *batches, size_t sample_count, bool *passed,
                      error_info_t *error);
