#include "coalescent/history.h"

#include <math.h>

static constexpr double OLDEST_EDGE = 15;
static constexpr int MIN_REPORTED_EPOCHS = 2;
static constexpr double MAX_FIRST_EDGE_GEN = 1.3;

/* Higher mutation rates get this rate's grid, so that a refit equals a rescaled fit. At lower rates
 * the further epochs are so young that they change little. */
static constexpr double MAX_GRID_MUTATION_RATE = 6e-9;

static void set_edges(grid_t *self, double youngest, size_t epoch_count)
{
    self->epoch_count = epoch_count;
    double spacing = log(OLDEST_EDGE / youngest) / (double)(epoch_count - 2);
    for (int k = 0; k < (int)epoch_count; k++) {
        self->edge[k] = k == 0 ? 0 : youngest * exp((k - 1) * spacing);
        self->middle[k] = youngest * exp((k - 0.5) * spacing);
    }
}

void grid_init(grid_t *self, double heterozygosity, double mutation_rate, double youngest,
               size_t epoch_count)
{
    set_edges(self, youngest, epoch_count);
    self->unit_gen = heterozygosity / (2 * mutation_rate);
    self->unit_bp = 1 / heterozygosity;
}

void grid_init_in_generations(grid_t *self, double unit_gen, double first_edge_gen, double spacing)
{
    double youngest = first_edge_gen / unit_gen;
    *self = (grid_t){.unit_gen = unit_gen};
    set_edges(self, youngest, (size_t)fmin(2 + log(OLDEST_EDGE / youngest) / spacing, MAX_EPOCHS));
}

void grid_extend_to_present(grid_t *self)
{
    double spacing = log(self->middle[1] / self->middle[0]);
    double unit_gen = fmax(self->unit_gen, 1 / (2 * MAX_GRID_MUTATION_RATE * self->unit_bp));
    double added = ceil(log(self->edge[1] * unit_gen / MAX_FIRST_EDGE_GEN) / spacing);
    if (added > 0)
        set_edges(self, self->edge[1] * exp(-added * spacing),
                  (size_t)fmin((double)self->epoch_count + added, MAX_EPOCHS));
}

size_t grid_find_first_reported(const grid_t *self)
{
    size_t epoch = 0;
    while (epoch + MIN_REPORTED_EPOCHS < self->epoch_count &&
           self->middle[epoch] * self->unit_gen < 1)
        epoch++;
    return epoch;
}

history_t grid_make_history(const grid_t *self, const double *x)
{
    history_t history = {.epoch_count = self->epoch_count};
    for (size_t k = 0; k < self->epoch_count; k++) {
        history.start_gen[k] = self->edge[k] * self->unit_gen;
        history.size[k] = exp(x[k]) * self->unit_gen / 2;
    }
    return history;
}

void grid_convert_history(const grid_t *self, const history_t *history, double *x)
{
    for (size_t k = 0; k < self->epoch_count; k++)
        x[k] = log(2 * history->size[k] / self->unit_gen);
}

size_t history_find_epoch(const history_t *self, double t_gen)
{
    size_t epoch = 0;
    while (epoch + 1 < self->epoch_count && self->start_gen[epoch + 1] <= t_gen)
        epoch++;
    return epoch;
}

double history_compute_hazard(const history_t *self, double t_gen)
{
    size_t last = history_find_epoch(self, t_gen);
    double hazard = (t_gen - self->start_gen[last]) / (2 * self->size[last]);
    for (size_t k = 0; k < last; k++)
        hazard += (self->start_gen[k + 1] - self->start_gen[k]) / (2 * self->size[k]);
    return hazard;
}

double history_invert_hazard(const history_t *self, double hazard)
{
    size_t k = 0;
    for (; k + 1 < self->epoch_count; k++) {
        double epoch_hazard = (self->start_gen[k + 1] - self->start_gen[k]) / (2 * self->size[k]);
        if (hazard <= epoch_hazard)
            break;
        hazard -= epoch_hazard;
    }
    return self->start_gen[k] + 2 * self->size[k] * hazard;
}
