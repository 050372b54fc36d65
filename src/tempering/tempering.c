#include "tempering/tempering.h"

#include <string.h>

#include "tempering/sampler.h"

static constexpr int DIAGNOSTIC_CHAINS = 100;
static constexpr int PLAIN_MAX_SWEEPS = 100;
static constexpr int AUTOCORRELATION_MAX_ROUNDS = 4096;

static constexpr double LADDER_BUILD_FRACTION = 0.2; /* of the progress */

static void describe_ladder(const sampler_t *self, batches_t *batches)
{
    tempering_report_t *report = self->report;
    const ladder_t *ladder = &self->ladder;
    const renewal_t *last = report->stationary.rounds > 0 ? &report->stationary : &report->warmup;
    double ln_z[LADDER_MAX_RUNGS];
    batches_compute_ln_z(batches, ladder, ln_z);
    report->ln_z = ln_z[ladder->rung_count - 1];
    report->settings = self->settings;
    report->settings.sweeps = ladder->sweeps;
    report->rounds = ladder->round;
    report->rung_count = ladder->rung_count;
    report->dropped_count = ladder->dropped_count;
    report->acceptance_min = ladder_get_acceptance(ladder, ladder_find_weakest_link(ladder));
    for (size_t k = 0; k < ladder->rung_count; k++) {
        report->rung[k].weight = ladder->rung[k].weight;
        report->rung[k].acceptance = ladder_get_acceptance(ladder, k);
        report->rung[k].old_fraction =
            (double)ladder_count_old(ladder, k, last->reference) / (double)ladder->chain_count;
        report->rung[k].ln_z = ln_z[k];
        report->rung[k].health = batches_compute_health(batches, ladder, k);
    }
}

/* The population runs on for half as long again, so that its renewal has not selected it. */
static status_t equilibrate_population(sampler_t *self, ladder_t *population, error_info_t *error)
{
    renewal_t phase;
    TRY(sampler_create_population(self, population, DIAGNOSTIC_CHAINS, error));
    TRY(sampler_renew(self, population, &phase, 0, error));
    for (size_t round = 0; round < phase.renewal_rounds / 2; round++) {
        ladder_run_round(population);
        TRY(sampler_report_progress(self, 0, error));
    }
    return STATUS_OK;
}

static status_t measure_populations(sampler_t *self, ladder_t *sample, ladder_t *reference,
                                    error_info_t *error)
{
    tempering_diagnostics_t *found = &self->report->diagnostics;
    TRY(equilibrate_population(self, sample, error));
    TRY(equilibrate_population(self, reference, error));
    for (size_t link = 0; link + 1 < sample->rung_count; link++)
        TRY(measure_link_health(&found->link[link], sample, link, error));
    TRY(distance_compare(&found->distances, sample, reference, error));
    TRY(measure_plain_mixing_time(&found->plain_mixing_sweeps, reference, PLAIN_MAX_SWEEPS,
                                  &self->cancel_only, error));
    TRY(autocorrelation_measure(&found->autocorrelation, &self->ladder, AUTOCORRELATION_MAX_ROUNDS,
                                &self->cancel_only, error));
    self->report->has_diagnostics = true;
    return STATUS_OK;
}

static status_t run_diagnostics(sampler_t *self, error_info_t *error)
{
    ladder_t sample = {}, reference = {};
    status_t status = measure_populations(self, &sample, &reference, error);
    ladder_free(&sample);
    ladder_free(&reference);
    return status;
}

static void select_evenly(uint8_t *sample, size_t count, const batches_t *batches,
                          const ladder_t *ladder)
{
    size_t stored_count = batches->count * ladder->chain_count, length = ladder->model->length;
    for (size_t i = 0; i < count; i++)
        memcpy(sample + i * length, batches->x + i * stored_count / count * length, length);
}

static status_t run_stages(sampler_t *self, uint8_t *sample, size_t sample_count,
                           error_info_t *error)
{
    ladder_t *ladder = &self->ladder;
    batches_t batches;
    bool can_continue = false, renewed = false;
    TRY(sampler_build_ladder(self, LADDER_BUILD_FRACTION, &can_continue, error));
    ladder->chain_count = self->settings.chains;
    while (can_continue && !renewed) {
        TRY(sampler_draw(self, &batches, sample_count, &renewed, error));
        if (!renewed)
            TRY(sampler_recover(self, &can_continue, error));
    }
    self->report->renewed = renewed;
    if (renewed) {
        select_evenly(sample, sample_count, &batches, ladder);
    } else {
        TRY(batches_init(&batches, ladder, ladder->rung_count - 1, 1, error));
        batches_add(&batches, ladder);
    }
    describe_ladder(self, &batches);
    return self->settings.full_diagnostics ? run_diagnostics(self, error) : STATUS_OK;
}

status_t tempering_run(tempering_report_t *report, uint8_t *sample, size_t sample_count,
                       const model_t *model, const tempering_settings_t *settings, uint64_t seed,
                       const monitor_t *monitor, error_info_t *error)
{
    sampler_t sampler;
    status_t status = sampler_init(&sampler, report, model, settings, seed, monitor, error);
    if (status == STATUS_OK)
        status = run_stages(&sampler, sample, sample_count, error);
    ladder_free(&sampler.ladder);
    return status;
}
