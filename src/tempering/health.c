#include "tempering/health.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "tempering/diagnosis.h"
#include "tempering/free_energy.h"

static constexpr int BOOTSTRAPS = 100;

/* `scratch` has capacity for both samples. */
static estimate_t compute_bootstrap_error(double (*estimator)(const work_samples_t *),
                                          const work_samples_t *work, double *scratch, rng_t *rng)
{
    size_t count = work->count;
    double replicate[BOOTSTRAPS];
    for (size_t b = 0; b < BOOTSTRAPS; b++) {
        for (size_t n = 0; n < count; n++) {
            scratch[n] = work->lower[rng_below(rng, count)];
            scratch[count + n] = work->upper[rng_below(rng, count)];
        }
        replicate[b] = estimator(&(work_samples_t){count, scratch, scratch + count});
    }
    return (estimate_t){estimator(work), sqrt(stats_moments(replicate, BOOTSTRAPS).variance)};
}

static reweighting_t describe_reweighting(estimate_t free_energy, const double *sorted,
                                          size_t count, double sign)
{
    return (reweighting_t){free_energy, compute_reweighting_ess(sorted, count, sign),
                           compute_top_weight_fraction(sorted, count, sign)};
}

/* `scratch` has capacity for 4 values a chain. */
static void describe_work(link_health_t *self, ladder_t *ladder, size_t link, double *scratch)
{
    size_t count = ladder->chain_count;
    double *lower = scratch, *upper = lower + count, *rest = upper + count;
    for (size_t n = 0; n < count; n++) {
        lower[n] = ladder_get_weight_step(ladder, link) * ladder->rung[link].chain[n].energy;
        upper[n] = ladder_get_weight_step(ladder, link) * ladder->rung[link + 1].chain[n].energy;
    }
    stats_sort(lower, count);
    stats_sort(upper, count);

    work_samples_t work = {count, lower, upper};
    estimate_t forward =
        compute_bootstrap_error(estimate_free_energy_forward, &work, rest, &ladder->rng);
    estimate_t reverse =
        compute_bootstrap_error(estimate_free_energy_reverse, &work, rest, &ladder->rng);
    self->forward = describe_reweighting(forward, lower, count, -1);
    self->reverse = describe_reweighting(reverse, upper, count, 1);
    self->bennett =
        compute_bootstrap_error(estimate_free_energy_bennett, &work, rest, &ladder->rng);
    self->hysteresis = forward.value - reverse.value;
    self->crooks_slope = crooks_slope(&work, rest);
}

/* Sorts `mobility`. */
static mobility_t describe_mobility(double *mobility, size_t count)
{
    stats_sort(mobility, count);
    size_t immobile = 0;
    while (immobile < count && mobility[immobile] < IMMOBILE_BELOW)
        immobile++;
    return (mobility_t){stats_quantile(mobility, count, 0.5), stats_quantile(mobility, count, 0.1),
                        stats_quantile(mobility, count, 0.01), (double)immobile / (double)count};
}

static double compute_mean_age(const ladder_t *ladder, size_t rung, const double *mobility,
                               bool immobile)
{
    double sum = 0, count = 0;
    for (size_t n = 0; n < ladder->chain_count; n++) {
        if ((mobility[n] < IMMOBILE_BELOW) == immobile) {
            sum += ladder_get_age(ladder, &ladder->rung[rung].chain[n]);
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

status_t measure_link_health(link_health_t *self, ladder_t *ladder, size_t link,
                             error_info_t *error)
{
    size_t count = ladder->chain_count;
    double *scratch = calloc(4 * count, sizeof *scratch);
    if (scratch == nullptr)
        return set_memory_error(error);
    describe_work(self, ladder, link, scratch);

    double *down = scratch, *up = scratch + count;
    for (size_t n = 0; n < count; n++) {
        down[n] = ladder_compute_mobility(ladder, link, n, true);
        up[n] = ladder_compute_mobility(ladder, link, n, false);
    }
    self->mean_acceptance = stats_moments(down, count).mean;
    self->immobile_mean_age = compute_mean_age(ladder, link + 1, down, true);
    self->mobile_mean_age = compute_mean_age(ladder, link + 1, down, false);
    self->down = describe_mobility(down, count);
    self->up = describe_mobility(up, count);
    free(scratch);
    return STATUS_OK;
}
