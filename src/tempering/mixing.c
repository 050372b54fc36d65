#include "tempering/mixing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"

static constexpr int WINDOW_FACTOR = 6;
static constexpr int LENGTH_FACTOR = 20;
static constexpr int FIRST_ESTIMATE_ROUNDS = 64;

static constexpr double NOISE_FLOOR = 0.05; /* correlations below this stay out of the tail's fit */
static constexpr double MIXED_SEPARATION = 0.1; /* in standard deviations of the identities */

/* Of the rung index about its uniform mean, which is known. */
static double compute_autocovariance(const uint8_t *index, size_t rounds, size_t tag_count,
                                     size_t rung_count, size_t lag)
{
    int top = (int)rung_count - 1;
    size_t count = (rounds - lag) * tag_count;
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (int64_t)(2 * index[i] - top) * (2 * index[i + lag * tag_count] - top);
    return (double)sum / (4 * (double)count);
}

/* The decay time of the later half of the lags that stand above the noise. */
static double fit_tail_time(const double *lag, const double *ln_correlation, size_t count)
{
    if (count < 2)
        return 0;
    size_t first = (count - 1) / 2;
    double slope = stats_line(lag + first, ln_correlation + first, count - first).slope;
    return slope < 0 ? -1 / slope : INFINITY;
}

status_t autocorrelation_estimate(autocorrelation_t *self, const uint8_t *index, size_t rounds,
                                  size_t tag_count, size_t rung_count, error_info_t *error)
{
    double *lag = calloc(2 * rounds, sizeof *lag);
    if (lag == nullptr)
        return set_memory_error(error);
    double *ln_correlation = lag + rounds;
    double variance = compute_autocovariance(index, rounds, tag_count, rung_count, 0),
           tau_int = 0.5;
    size_t above_noise = 1;
    for (size_t t = 1; t <= rounds / 2 && (double)(t - 1) < WINDOW_FACTOR * tau_int; t++) {
        double correlation =
            compute_autocovariance(index, rounds, tag_count, rung_count, t) / variance;
        tau_int += correlation;
        if (above_noise == t && correlation > NOISE_FLOOR) {
            lag[t] = (double)t;
            ln_correlation[above_noise++] = log(correlation);
        }
    }
    double tau_exp = fit_tail_time(lag, ln_correlation, above_noise);
    *self = (autocorrelation_t){
        .tau_int = tau_int,
        .tau_exp = tau_exp,
        .rounds = rounds,
        .spacing_rounds = 2 * (size_t)fmax(tau_int, 1),
        .passed = (double)rounds >= LENGTH_FACTOR * fmax(tau_int, tau_exp),
    };
    free(lag);
    return STATUS_OK;
}

/* Estimates each time that the trajectory has doubled. */
static status_t trace_tags(autocorrelation_t *self, ladder_t *ladder, size_t max_rounds,
                           uint8_t **index, const monitor_t *monitor, error_info_t *error)
{
    size_t chains = ladder->chain_count, tag_count = ladder->rung_count * chains, capacity = 0;
    for (size_t tag = 0; tag < tag_count; tag++)
        ladder->rung[tag / chains].chain[tag % chains].tag = tag;
    size_t next_estimate = FIRST_ESTIMATE_ROUNDS;
    for (size_t rounds = 1; rounds <= max_rounds && !self->passed; rounds++) {
        if (!array_reserve(index, &capacity, rounds * tag_count))
            return set_memory_error(error);
        ladder_run_round(ladder);
        uint8_t *row = *index + (rounds - 1) * tag_count;
        for (size_t i = 0; i < tag_count; i++)
            row[ladder->rung[i / chains].chain[i % chains].tag] = (uint8_t)(i / chains);
        if (rounds == next_estimate || rounds == max_rounds) {
            TRY(autocorrelation_estimate(self, *index, rounds, tag_count, ladder->rung_count,
                                         error));
            next_estimate *= 2;
        }
        TRY(monitor_progress(monitor, "autocorrelation", (double)rounds / (double)max_rounds,
                             error));
    }
    return STATUS_OK;
}

status_t autocorrelation_measure(autocorrelation_t *self, ladder_t *ladder, size_t max_rounds,
                                 const monitor_t *monitor, error_info_t *error)
{
    uint8_t *index = nullptr;
    *self = (autocorrelation_t){};
    status_t status = trace_tags(self, ladder, max_rounds, &index, monitor, error);
    free(index);
    return status;
}

/* Each chain n of `now` against chain n + shift of `other`. The chains are in random order, so a
 * shift of 1 is a random permutation with no fixed point. */
static moments_t measure_distances(const ladder_t *ladder, const uint8_t *now, const uint8_t *other,
                                   size_t shift, double *scratch)
{
    size_t chains = ladder->chain_count, length = ladder->model->length;
    for (size_t n = 0; n < chains; n++)
        scratch[n] = model_compute_distance(ladder->model, now + n * length,
                                            other + (n + shift) % chains * length);
    return stats_moments(scratch, chains);
}

/* `past` has capacity for the chains at each time up to 2 max_sweeps. */
static status_t run_plain_chains(size_t *sweeps, ladder_t *ladder, size_t max_sweeps, uint8_t *past,
                                 double *scratch, const monitor_t *monitor, error_info_t *error)
{
    const rung_t *top = ladder_get_top(ladder);
    size_t length = ladder->model->length, size = ladder->chain_count * length;
    for (size_t n = 0; n < ladder->chain_count; n++)
        memcpy(past + n * length, top->chain[n].x, length);
    for (size_t t = 1; t <= 2 * max_sweeps && *sweeps == 0; t++) {
        uint8_t *now = memcpy(past + t * size, past + (t - 1) * size, size);
        for (uint8_t *x = now; x < now + size; x += length)
            model_sweep(ladder->model, ladder->move, top->weight, 1, x, &ladder->rng);
        TRY(monitor_progress(monitor, "plain mixing", (double)t / (double)(2 * max_sweeps), error));
        if (t % 2 != 0)
            continue;
        moments_t to_past = measure_distances(ladder, now, past + t / 2 * size, 0, scratch);
        moments_t across = measure_distances(ladder, now, now, 1, scratch);
        if (fabs(to_past.mean - across.mean) <=
            MIXED_SEPARATION * sqrt(to_past.variance + across.variance))
            *sweeps = t / 2;
    }
    return STATUS_OK;
}

status_t measure_plain_mixing_time(size_t *sweeps, ladder_t *ladder, size_t max_sweeps,
                                   const monitor_t *monitor, error_info_t *error)
{
    arena_t arena = {};
    size_t size = ladder->chain_count * ladder->model->length;
    uint8_t *past = arena_array(&arena, uint8_t, (2 * max_sweeps + 1) * size);
    double *scratch = arena_array(&arena, double, ladder->chain_count);
    *sweeps = 0;
    status_t status =
        arena.failed ? set_memory_error(error)
                     : run_plain_chains(sweeps, ladder, max_sweeps, past, scratch, monitor, error);
    arena_free(&arena);
    return status;
}
