#include "screening/structure.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/dense.h"
#include "screening/recent_size.h"

static constexpr int POWER_STEPS = 16;

static constexpr double MIN_FST = 0.02; /* less bends the spectrum too little to matter */

/* The axis comes from this many evenly spaced members at most, and the rest are projected on it. */
static constexpr int MAX_LANDMARKS = 256;

/* The cut is the best of 2^count, so its F_ST must pass this many standard errors, plus the root of
 * the count. */
static constexpr double MIN_STANDARD_ERRORS = 3.5;
static constexpr double MAX_COUNT_FOR_THRESHOLD = 25;

typedef struct {
    uint32_t member;
    double coordinate;
} point_t;

/* The first principal coordinate of the landmarks. */
typedef struct {
    size_t count;
    uint32_t member[MAX_LANDMARKS];
    double coordinate[MAX_LANDMARKS];
    double distance[MAX_LANDMARKS * MAX_LANDMARKS]; /* [count][count] */
    point_t point[];                                /* [members] */
} axis_t;

static int compare_points(const void *a, const void *b)
{
    const point_t *first = a, *second = b;
    if (first->coordinate != second->coordinate)
        return first->coordinate < second->coordinate ? -1 : 1;
    return first->member < second->member ? -1 : 1;
}

static int compare_members(const void *a, const void *b)
{
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Subtracts the least distance from all the others: what every pair shares would only slow the
 * iteration. Returns that distance, and starts the coordinates at the most remote landmark. */
static double measure_landmarks(axis_t *axis, const site_sample_t *sample)
{
    size_t count = axis->count, remote = 0;
    double minimum = INFINITY, maximum = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++) {
            double distance =
                site_sample_compute_distance(sample, axis->member[i], axis->member[j]);
            axis->distance[i * count + j] = axis->distance[j * count + i] = distance;
            minimum = fmin(minimum, distance);
            remote = distance > maximum ? i : remote;
            maximum = fmax(maximum, distance);
        }
    for (size_t i = 0; i < count; i++) {
        axis->coordinate[i] = i == remote;
        for (size_t j = 0; j < count; j++)
            axis->distance[i * count + j] = i == j ? 0 : axis->distance[i * count + j] - minimum;
    }
    return minimum;
}

/* Power iteration on the negated, centred distances. */
static void find_axis(axis_t *axis)
{
    size_t count = axis->count;
    for (size_t step = 0; step < POWER_STEPS; step++) {
        double next[MAX_LANDMARKS], mean = 0;
        dense_apply(count, count, axis->distance, axis->coordinate, next);
        for (size_t i = 0; i < count; i++)
            mean += next[i] / (double)count;
        for (size_t i = 0; i < count; i++)
            axis->coordinate[i] = mean - next[i];
        dense_scale(count, 1 / sqrt(dense_dot(count, axis->coordinate, axis->coordinate) + DBL_MIN),
                    axis->coordinate);
    }
}

/* Fills the points with centred coordinates, in increasing order. */
static void project_members(axis_t *axis, const site_sample_t *sample, const uint32_t *member,
                            size_t count)
{
    axis->count = min_size(count, MAX_LANDMARKS);
    for (size_t k = 0; k < axis->count; k++)
        axis->member[k] = member[k * count / axis->count];
    double minimum = measure_landmarks(axis, sample), mean = 0;
    find_axis(axis);
    for (size_t i = 0; i < count; i++) {
        double coordinate = count == axis->count ? axis->coordinate[i] : 0;
        for (size_t k = 0; k < axis->count && count > axis->count; k++)
            if (axis->member[k] != member[i])
                coordinate -=
                    axis->coordinate[k] *
                    (site_sample_compute_distance(sample, member[i], axis->member[k]) - minimum);
        axis->point[i] = (point_t){member[i], coordinate};
        mean += coordinate / (double)count;
    }
    for (size_t i = 0; i < count; i++)
        axis->point[i].coordinate -= mean;
    qsort(axis->point, count, sizeof *axis->point, compare_points);
}

/* How many of the sorted, centred points lie before the cut that explains the most variance. */
static size_t find_best_cut(const point_t *point, size_t count)
{
    size_t best = 1;
    double sum = 0, maximum = 0;
    for (size_t cut = 1; cut < count; cut++) {
        sum += point[cut - 1].coordinate;
        double explained = sum * sum / (double)(cut * (count - cut));
        if (explained > maximum) {
            maximum = explained;
            best = cut;
        }
    }
    return best;
}

/* Cuts the members across their main axis. `first_count` is the size of the first part, or 0 if
 * they are one group. */
static status_t divide_members(axis_t *axis, screening_state_t *screening, uint32_t *member,
                               size_t count, size_t *first_count, double *fst, error_info_t *error)
{
    const site_sample_t *sample = &screening->site_sample;
    *first_count = 0;
    if (count < 3)
        return STATUS_OK;
    project_members(axis, sample, member, count);
    for (size_t i = 0; i < count; i++)
        member[i] = axis->point[i].member;
    size_t cut = find_best_cut(axis->point, count);
    qsort(member, cut, sizeof *member, compare_members);
    qsort(member + cut, count - cut, sizeof *member, compare_members);
    excess_t excess = site_sample_compute_fst(sample, member, cut, member + cut, count - cut);
    *fst = excess.value;
    double standard_errors =
        MIN_STANDARD_ERRORS + sqrt(fmin((double)count, MAX_COUNT_FOR_THRESHOLD));
    double smaller_count = fmax((double)min_size(cut, count - cut), 2);
    double one_segment = CHANCE_LENGTH / (2 * smaller_count * sample->differences);
    if (excess.value > fmax(fmax(MIN_FST, one_segment), standard_errors * excess.standard_error)) {
        TRY(recent_size_estimate(screening, error));
        *first_count = excess.value > recent_size_compute_family_fst(screening) ? cut : 0;
    }
    if (*first_count == 0)
        qsort(member, count, sizeof *member, compare_members);
    return STATUS_OK;
}

status_t structure_find(structure_t *self, screening_state_t *screening, error_info_t *error)
{
    *self = (structure_t){.group_count = 1, .start = {0, screening->retained_count}};
    axis_t *axis = malloc(sizeof *axis + screening->retained_count * sizeof *axis->point);
    status_t status = axis == nullptr ? set_memory_error(error) : STATUS_OK;
    for (size_t g = 0; status == STATUS_OK && g < self->group_count &&
                       self->group_count < STRUCTURE_MAX_GROUPS;) {
        size_t *start = self->start + g, cut = 0;
        double fst = 0;
        status = divide_members(axis, screening, screening->retained + start[0],
                                start[1] - start[0], &cut, &fst, error);
        if (cut == 0) {
            g++;
            continue;
        }
        if (self->group_count == 1)
            self->fst = fst;
        memmove(start + 2, start + 1, (self->group_count++ - g) * sizeof *start);
        start[1] = start[0] + cut;
    }
    free(axis);
    return status;
}
