/* The two phases that give a sample. */

#include "tempering/sampler.h"

/* Keeps evenly spaced batches, until at least half of the room is used. The phase stops only at a
 * block's end, fixed in advance: to stop at the very round of renewal would select the population
 * by that event. */
static status_t run_stationary(sampler_t *self, batches_t *batches, error_info_t *error)
{
    renewal_t *phase = &self->report->stationary;
    size_t block = divide_up(self->report->warmup.rounds, 4), stride = 1;
    double from = self->progress;
    self->report->block_rounds = block;
    renewal_begin(phase, &self->ladder);
    for (bool done = false; !done;) {
        renewal_step(phase, &self->ladder);
        if (phase->rounds % stride == 0)
            batches_add(batches, &self->ladder);
        if (batches->count == batches->capacity) {
            batches_thin(batches, &self->ladder);
            stride *= 2;
        }
        TRY(sampler_report_progress(self, from + (1 - from) * renewal_estimate_progress(phase),
                                    error));
        bool is_equilibrated =
            phase->renewal_rounds > 0 || phase->rounds >= self->settings.max_rounds;
        done = is_equilibrated && phase->rounds % block == 0 &&
               2 * batches->count >= batches->capacity;
    }
    return STATUS_OK;
}

status_t sampler_draw(sampler_t *self, batches_t *batches, size_t sample_count, bool *passed,
                      error_info_t *error)
{
    tempering_report_t *report = self->report;
    const renewal_t *last = &report->warmup;
    report->stationary = (renewal_t){};
    ladder_reset_acceptance(&self->ladder);
    TRY(sampler_renew(self, &self->ladder, &report->warmup, (self->progress + 1) / 2, error));
    if (report->warmup.renewal_rounds > 0) {
        last = &report->stationary;
        TRY(batches_init(batches, &self->ladder, self->ladder.rung_count - 1,
                         2 * divide_up(sample_count, self->ladder.chain_count), error));
        TRY(run_stationary(self, batches, error));
    }
    *passed = last->renewal_rounds > 0;
    if (!*passed)
        sampler_record_failure(self, &self->ladder, last->reference);
    return STATUS_OK;
}
