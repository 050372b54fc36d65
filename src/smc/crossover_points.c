#include "smc/crossover_points.h"

#include <math.h>
#include <stdlib.h>

#include "dataset/spans.h"

bool crossover_points_find(crossover_points_t *self, const crossover_settings_t *settings,
                           uint32_t start, uint32_t end)
{
    self->count = 0;
    double excess = 0, morgans = genetic_map_morgans(settings->map, start);
    while (start < end) {
        uint32_t width = (uint32_t)min_size(settings->cell_bp, end - start);
        double next_morgans = genetic_map_morgans(settings->map, start + width);
        excess += next_morgans - morgans - settings->background_rate * width;
        morgans = next_morgans;
        start += width;
        /* A rate below the background is repaid only by points close by. */
        excess = fmax(excess, -settings->min_morgans);
        if (excess < (start < end ? settings->min_morgans : settings->min_morgans / 2))
            continue;
        if (!array_reserve(&self->position, &self->position_capacity, self->count + 1) ||
            !array_reserve(&self->length_bp, &self->length_capacity, self->count + 1))
            return false;
        self->position[self->count] = start - width / 2;
        self->length_bp[self->count++] = (float)(excess / settings->background_rate);
        excess = 0;
    }
    return true;
}

bool crossover_points_insert(const crossover_points_t *self, track_t *track, uint32_t start)
{
    if (self->count == 0 || track->step_count == 0)
        return true;
    size_t source = track->step_count, first = positions_up_to(self->position, self->count, start);
    size_t point = positions_up_to(self->position, self->count, track->step[source - 1].position);
    size_t target = source + point - first;
    if (!array_reserve(&track->step, &track->capacity, target))
        return false;
    track->step_count = target;
    /* From the end, each point goes after the first step that reaches it. */
    track_step_t *step = track->step;
    while (point-- > first) {
        while (source > 1 && step[source - 2].position >= self->position[point])
            step[--target] = step[--source];
        step[--target] =
            (track_step_t){step[source - 1].position, self->length_bp[point], TRACK_UNCALLED_GAP};
    }
    return true;
}

void crossover_points_free(crossover_points_t *self)
{
    free(self->position);
    free(self->length_bp);
    *self = (crossover_points_t){};
}
