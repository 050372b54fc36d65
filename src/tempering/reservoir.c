/* Replacing the lower rungs of a long ladder by a stock of the configurations that they supply. */
#include <string.h>

#include "tempering/batches.h"
#include "tempering/sampler.h"

static constexpr int RESERVOIR_BATCHES = 10;

/* Runs until `rung` holds almost nothing that the ladder holds now. */
static status_t renew_rung(sampler_t *self, size_t rung, size_t min_rounds, size_t *rounds,
                           bool *passed, error_info_t *error)
{
    ladder_t *ladder = &self->ladder;
    size_t reference = ladder->round + 1;
    double max_old_count = RENEWAL_TOLERANCE * (double)ladder->chain_count;
    for (*rounds = 1; *rounds <= self->settings.max_rounds; ++*rounds) {
        ladder_run_round(ladder);
        TRY(sampler_report_progress(self, 0, error));
        *passed = (double)ladder_count_old(ladder, rung, reference) <= max_old_count;
        if (*passed && *rounds >= min_rounds)
            return STATUS_OK;
    }
    sampler_record_failure(self, ladder, reference);
    return STATUS_OK;
}

/* A warm-up, a second renewal to time it, then batches at least that far apart. */
static status_t collect_batches(sampler_t *self, batches_t *batches, bool *passed,
                                error_info_t *error)
{
    size_t renewal_time = 0, rounds = 0;
    TRY(renew_rung(self, batches->rung, 0, &rounds, passed, error));
    if (*passed)
        TRY(renew_rung(self, batches->rung, 0, &renewal_time, passed, error));
    while (*passed && batches->count < batches->capacity) {
        TRY(renew_rung(self, batches->rung, renewal_time, &rounds, passed, error));
        batches_add(batches, &self->ladder);
    }
    return STATUS_OK;
}

status_t sampler_compress(sampler_t *self, size_t bottom, bool *passed, error_info_t *error)
{
    ladder_t *ladder = &self->ladder;
    batches_t batches;
    TRY(batches_init(&batches, ladder, bottom, RESERVOIR_BATCHES, error));
    TRY(collect_batches(self, &batches, passed, error));
    if (!*passed)
        return STATUS_OK;

    double ln_z[LADDER_MAX_RUNGS];
    batches_compute_ln_z(&batches, ladder, ln_z);
    ladder->ln_z_bottom = ln_z[bottom];
    ladder->reservoir = batches.x;
    ladder->reservoir_size = RESERVOIR_BATCHES * ladder->chain_count;
    ladder->dropped_count += bottom;
    ladder->rung_count -= bottom;
    memmove(ladder->rung, ladder->rung + bottom, ladder->rung_count * sizeof *ladder->rung);
    return STATUS_OK;
}
