#include "tempering/distance.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

static distance_summary_t summarize_distances(double *value, size_t count)
{
    stats_sort(value, count);
    return (distance_summary_t){stats_quantile(value, count, 0.05),
                                stats_quantile(value, count, 0.5),
                                stats_quantile(value, count, 0.95)};
}

static status_t measure_distances(hamming_distances_t *self, const ladder_t *from,
                                  const ladder_t *to, error_info_t *error)
{
    double *nearest = calloc(from->chain_count * (1 + to->chain_count), sizeof *nearest);
    if (nearest == nullptr)
        return set_memory_error(error);
    double *all = nearest + from->chain_count;
    size_t pair_count = 0, identical = 0;
    for (size_t i = 0; i < from->chain_count; i++) {
        nearest[i] = 1;
        for (size_t j = 0; j < to->chain_count; j++) {
            if (from == to && i == j)
                continue;
            all[pair_count] = model_compute_distance(from->model, ladder_get_top(from)->chain[i].x,
                                                     ladder_get_top(to)->chain[j].x);
            nearest[i] = fmin(nearest[i], all[pair_count++]);
        }
        identical += nearest[i] == 0;
    }
    *self = (hamming_distances_t){summarize_distances(all, pair_count),
                                  summarize_distances(nearest, from->chain_count),
                                  (double)identical / (double)from->chain_count};
    free(nearest);
    return STATUS_OK;
}

status_t distance_compare(distance_comparison_t *self, const ladder_t *sample,
                          const ladder_t *reference, error_info_t *error)
{
    TRY(measure_distances(&self->within_sample, sample, sample, error));
    TRY(measure_distances(&self->within_reference, reference, reference, error));
    return measure_distances(&self->between, sample, reference, error);
}
