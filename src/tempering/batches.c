#include "tempering/batches.h"

#include <assert.h>
#include <string.h>

#include "base/stats.h"
#include "tempering/free_energy.h"

status_t batches_init(batches_t *self, ladder_t *ladder, size_t rung, size_t capacity,
                      error_info_t *error)
{
    size_t replica_count = capacity * ladder->chain_count;
    *self = (batches_t){
        .rung = rung,
        .capacity = capacity,
        .x = arena_array(&ladder->arena, uint8_t, replica_count * ladder->model->length),
        .series = arena_array(&ladder->arena, double, (rung + 1) * SERIES_COUNT * replica_count),
        .work = arena_array(&ladder->arena, double, 2 * replica_count),
    };
    return ladder->arena.failed ? set_memory_error(error) : STATUS_OK;
}

static double *get_series(const batches_t *self, const ladder_t *ladder, size_t rung,
                          series_t which)
{
    return self->series + (rung * SERIES_COUNT + which) * self->capacity * ladder->chain_count;
}

void batches_add(batches_t *self, const ladder_t *ladder)
{
    assert(self->count < self->capacity);
    size_t length = ladder->model->length, first = self->count++ * ladder->chain_count;
    for (size_t n = 0; n < ladder->chain_count; n++) {
        memcpy(self->x + (first + n) * length, ladder->rung[self->rung].chain[n].x, length);
        for (size_t k = 0; k <= self->rung; k++) {
            const replica_t *chain = &ladder->rung[k].chain[n];
            get_series(self, ladder, k, SERIES_ENERGY)[first + n] = chain->energy;
            get_series(self, ladder, k, SERIES_AGE)[first + n] = ladder_get_age(ladder, chain);
            get_series(self, ladder, k, SERIES_VISITED_TOP)[first + n] = chain->visited_top;
        }
    }
}

static void retain_odd_batches(void *items, size_t retained, size_t size)
{
    for (size_t i = 0; i < retained; i++)
        memcpy((char *)items + i * size, (char *)items + (2 * i + 1) * size, size);
}

void batches_thin(batches_t *self, const ladder_t *ladder)
{
    self->count /= 2;
    retain_odd_batches(self->x, self->count, ladder->chain_count * ladder->model->length);
    for (size_t k = 0; k <= self->rung; k++) {
        for (series_t which = 0; which < SERIES_COUNT; which++)
            retain_odd_batches(get_series(self, ladder, k, which), self->count,
                               ladder->chain_count * sizeof(double));
    }
}

void batches_compute_ln_z(batches_t *self, const ladder_t *ladder, double *ln_z)
{
    size_t stored_count = self->count * ladder->chain_count;
    double *lower = self->work, *upper = lower + stored_count;
    ln_z[0] = ladder->ln_z_bottom;
    for (size_t link = 0; link < self->rung; link++) {
        double weight_step = ladder_get_weight_step(ladder, link);
        for (size_t i = 0; i < stored_count; i++) {
            lower[i] = weight_step * get_series(self, ladder, link, SERIES_ENERGY)[i];
            upper[i] = weight_step * get_series(self, ladder, link + 1, SERIES_ENERGY)[i];
        }
        ln_z[link + 1] = ln_z[link] - estimate_free_energy_bennett(
                                          &(work_samples_t){stored_count, lower, upper});
    }
}

rung_health_t batches_compute_health(batches_t *self, const ladder_t *ladder, size_t rung)
{
    size_t stored_count = self->count * ladder->chain_count;
    double *age =
        memcpy(self->work, get_series(self, ladder, rung, SERIES_AGE), stored_count * sizeof *age);
    stats_sort(age, stored_count);
    double flow =
        stats_moments(get_series(self, ladder, rung, SERIES_VISITED_TOP), stored_count).mean;
    return (rung_health_t){stats_quantile(age, stored_count, 0.5),
                           stats_quantile(age, stored_count, 0.99), fmin(flow, 1)};
}
