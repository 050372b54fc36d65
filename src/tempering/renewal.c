#include "tempering/renewal.h"

#include <math.h>

#include "base/stats.h"

static constexpr int FORECAST_EVERY_ROUNDS = 10;

void renewal_begin(renewal_t *self, const ladder_t *ladder)
{
    *self = (renewal_t){
        .reference = ladder->round + 1,
        .threshold = RENEWAL_TOLERANCE / (double)ladder->rung_count,
        .point_count = 1,
        .stride = 1,
        .ladder_old = {1},
        .decay_rounds = NAN,
        .predicted_rounds = NAN,
    };
}

static void record_point(renewal_t *self, double ladder_old, double endpoint_fresh)
{
    if (self->point_count == RENEWAL_MAX_POINTS) {
        self->point_count /= 2;
        self->stride *= 2;
        for (size_t i = 0; i < self->point_count; i++) {
            self->round[i] = self->round[2 * i];
            self->ladder_old[i] = self->ladder_old[2 * i];
            self->endpoint_fresh[i] = self->endpoint_fresh[2 * i];
        }
    }
    size_t last = self->point_count++;
    self->round[last] = (double)self->rounds;
    self->ladder_old[last] = ladder_old;
    self->endpoint_fresh[last] = endpoint_fresh;
}

/* Fits ln G over the more recent half of the phase, from the first round with G below a half. */
static void update_forecast(renewal_t *self)
{
    double round[RENEWAL_MAX_POINTS], ln_old[RENEWAL_MAX_POINTS];
    size_t count = 0;
    for (size_t i = self->point_count / 2; i < self->point_count; i++) {
        if (self->ladder_old[i] > 0 && self->ladder_old[i] < 0.5) {
            round[count] = self->round[i];
            ln_old[count++] = log(self->ladder_old[i]);
        }
    }
    if (count < 2 || ln_old[0] == ln_old[count - 1])
        return;
    line_t line = stats_line(round, ln_old, count);
    self->decay_rounds = -1 / line.slope;
    self->predicted_rounds = (log(self->threshold) - line.intercept) / line.slope;
}

void renewal_step(renewal_t *self, ladder_t *ladder)
{
    ladder_run_round(ladder);
    self->rounds++;

    size_t old = 0, old_in_rung = 0;
    for (size_t k = 0; k < ladder->rung_count; k++) {
        old_in_rung = ladder_count_old(ladder, k, self->reference);
        old += old_in_rung;
    }
    double chains = (double)ladder->chain_count;
    if (self->renewal_rounds == 0 && (double)old <= RENEWAL_TOLERANCE * chains)
        self->renewal_rounds = self->rounds;
    if (self->rounds % self->stride == 0 || self->rounds == self->renewal_rounds)
        record_point(self, (double)old / (chains * (double)ladder->rung_count),
                     1 - (double)old_in_rung / chains);
    if (self->renewal_rounds == 0 && self->rounds % FORECAST_EVERY_ROUNDS == 0)
        update_forecast(self);
}

double renewal_estimate_progress(const renewal_t *self)
{
    if (self->renewal_rounds > 0)
        return 1;
    if (isnan(self->predicted_rounds))
        return 0;
    return (double)self->rounds / fmax(self->predicted_rounds, (double)self->rounds + 1);
}
