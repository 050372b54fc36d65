#include "demography/priors/changes.h"

#include <math.h>

/* A change is abrupt if steps alone make N_e rise or fall by a factor of 1.5. */
static constexpr double SMALLEST = 0.405;

/* A change is seldom dated to one edge, so it is sought in windows of this many: about threefold
 * in time. Those less probable than LIKELY are not listed. */
static constexpr int WINDOW = 7;
static constexpr double LIKELY = 0.25;

/* Draws that have a change. */
typedef struct {
    size_t count;
    double size[POSTERIOR_SAMPLES], epoch[POSTERIOR_SAMPLES];
} detections_t;

/* Among the epochs `first` to `last`, in the given direction (1 or -1), or in either (0). */
static void find_detections(detections_t *detections, const steps_t *steps, size_t first,
                            size_t last, int direction)
{
    detections->count = 0;
    for (size_t d = 0; d < POSTERIOR_SAMPLES; d++) {
        const double *step = steps->step[d];
        double size = 0;
        size_t largest = first;
        for (size_t k = first; k <= last; k++) {
            size -= step[k];
            largest = fabs(step[k]) > fabs(step[largest]) ? k : largest;
        }
        if (fabs(size) >= SMALLEST && size * direction >= 0) {
            detections->size[detections->count] = size;
            detections->epoch[detections->count++] = (double)largest;
        }
    }
}

static double compute_probability(const detections_t *detections, const posterior_t *posterior)
{
    return posterior->change_point_weight * (double)detections->count / POSTERIOR_SAMPLES;
}

/* The first epoch of the window with most hits, among those that overlap no taken epoch. */
static size_t find_best_window(detections_t *best, const posterior_t *posterior, const bool *taken,
                               int direction)
{
    size_t best_first = 0, free_run = 0;
    best->count = 0;
    for (size_t last = 1; last < posterior->grid.epoch_count; last++) {
        free_run = taken[last] ? 0 : free_run + 1;
        if (free_run < WINDOW)
            continue;
        detections_t detections;
        find_detections(&detections, posterior->steps, last + 1 - WINDOW, last, direction);
        if (detections.count > best->count) {
            *best = detections;
            best_first = last + 1 - WINDOW;
        }
    }
    return best_first;
}

static void list_changes(changes_t *self, const posterior_t *posterior, int direction)
{
    bool taken[MAX_EPOCHS] = {false};
    for (;;) {
        detections_t detections;
        size_t first = find_best_window(&detections, posterior, taken, direction);
        if (compute_probability(&detections, posterior) < LIKELY)
            return;
        for (size_t k = first; k < first + WINDOW; k++)
            taken[k] = true;
        interval_t when = stats_interval(detections.epoch, detections.count);
        self->likely[self->count++] = (change_t){
            .first = (size_t)floor(when.lower),
            .median = (size_t)lround(when.median),
            .last = (size_t)ceil(when.upper),
            .probability = compute_probability(&detections, posterior),
            .size = stats_interval(detections.size, detections.count),
        };
    }
}

static int compare_times(const void *a, const void *b)
{
    return (int)((const change_t *)a)->median - (int)((const change_t *)b)->median;
}

void changes_find(changes_t *self, const posterior_t *posterior)
{
    static_assert(CHANGES_MAX >= 2 * (MAX_EPOCHS / WINDOW), "every window fits the list");
    *self = (changes_t){};
    for (size_t k = 1; k < posterior->grid.epoch_count; k++) {
        detections_t detections;
        find_detections(&detections, posterior->steps, k, k, 0);
        self->probability[k] = compute_probability(&detections, posterior);
        if (detections.count > 0)
            self->size[k] = stats_interval(detections.size, detections.count).median;
    }
    list_changes(self, posterior, -1);
    list_changes(self, posterior, 1);
    qsort(self->likely, self->count, sizeof *self->likely, compare_times);
}
