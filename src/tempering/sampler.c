#include "tempering/sampler.h"

#include <math.h>

static constexpr int MAX_RECOVERIES = 4;

/* Sampling averages over rounds, and is quickest with few chains. Rungs are placed by what a single
 * round shows, which takes more. */
static constexpr int LADDER_BUILD_CHAINS = 16;

static tempering_settings_t apply_defaults(tempering_settings_t settings)
{
    settings.chains = settings.chains ? settings.chains : 4;
    settings.sweeps = settings.sweeps ? settings.sweeps : 1;
    settings.step = settings.step > 0 ? settings.step : 0.1;
    settings.target_acceptance = settings.target_acceptance > 0 ? settings.target_acceptance : 0.25;
    settings.min_acceptance = settings.min_acceptance > 0 ? settings.min_acceptance : 0.1;
    settings.max_replicas = settings.max_replicas ? settings.max_replicas : 16;
    settings.max_rounds = settings.max_rounds ? settings.max_rounds : 1000;
    return settings;
}

status_t sampler_init(sampler_t *self, tempering_report_t *report, const model_t *model,
                      const tempering_settings_t *settings, uint64_t seed, const monitor_t *monitor,
                      error_info_t *error)
{
    *self =
        (sampler_t){.settings = apply_defaults(*settings), .report = report, .monitor = monitor};
    if (monitor != nullptr)
        self->cancel_only =
            (monitor_t){.context = monitor->context, .cancelled = monitor->cancelled};
    *report = (tempering_report_t){};
    return ladder_init(&self->ladder, model, self->settings.move, self->settings.sweeps,
                       max_size(self->settings.chains, LADDER_BUILD_CHAINS), rng_stream(seed, 0),
                       error);
}

status_t sampler_report_progress(sampler_t *self, double fraction, error_info_t *error)
{
    self->progress = fmax(self->progress, fraction);
    return monitor_progress(self->monitor, "sampling", self->progress, error);
}

status_t sampler_create_population(sampler_t *self, ladder_t *population, size_t chain_count,
                                   error_info_t *error)
{
    rng_t rng = rng_stream(rng_bits(&self->ladder.rng), 0);
    return ladder_init_like(population, &self->ladder, chain_count, rng, error);
}

status_t sampler_renew(sampler_t *self, ladder_t *ladder, renewal_t *phase, double progress_at_end,
                       error_info_t *error)
{
    double from = self->progress;
    renewal_begin(phase, ladder);
    while (phase->renewal_rounds == 0 && phase->rounds < self->settings.max_rounds) {
        renewal_step(phase, ladder);
        TRY(sampler_report_progress(
            self, from + (progress_at_end - from) * renewal_estimate_progress(phase), error));
    }
    return STATUS_OK;
}

void sampler_record_failure(sampler_t *self, ladder_t *ladder, size_t reference)
{
    self->report->failures++;
    self->report->diagnosis = diagnose_failure(ladder, reference, self->settings.target_acceptance);
}

status_t sampler_recover(sampler_t *self, bool *recovered, error_info_t *error)
{
    *recovered = self->report->recoveries < MAX_RECOVERIES;
    if (!*recovered)
        return STATUS_OK;
    self->report->recoveries++;
    return diagnosis_apply_remedy(&self->report->diagnosis, &self->ladder, error);
}

static status_t check_population(sampler_t *self, ladder_t *population, bool *passed,
                                 error_info_t *error)
{
    renewal_t phase;
    TRY(sampler_renew(self, population, &phase, 0, error));
    *passed = phase.renewal_rounds > 0;
    if (*passed && self->settings.check == CHECK_RENEWAL) {
        TRY(sampler_renew(self, population, &phase, 0, error));
        *passed = phase.renewal_rounds > 0;
    } else if (*passed) {
        autocorrelation_t times;
        TRY(autocorrelation_measure(&times, population, self->settings.max_rounds,
                                    &self->cancel_only, error));
        *passed = times.passed;
    }
    if (!*passed)
        sampler_record_failure(self, population, phase.reference);
    return STATUS_OK;
}

status_t sampler_check_mixing(sampler_t *self, bool *passed, error_info_t *error)
{
    ladder_t population;
    status_t status = sampler_create_population(self, &population, self->settings.chains, error);
    if (status == STATUS_OK)
        status = check_population(self, &population, passed, error);
    ladder_free(&population);
    return status;
}
