#include "formats/map_points.h"

#include <stdlib.h>

/* Conifers and wheat, at about 0.1 cM/Mb, have among the lowest genome-wide rates. A typical rate
 * of 1 to 5 cM/Mb, written in Morgans, reads as 0.01 to 0.05. */
static constexpr double MIN_CENTIMORGANS_PER_BP = 0.06e-6;

status_t map_points_add(map_points_t *self, map_point_t point, error_info_t *error)
{
    if (!array_reserve(&self->point, &self->capacity, self->count + 1))
        return set_memory_error(error);
    self->point[self->count++] = point;
    return STATUS_OK;
}

static int compare_points(const void *left, const void *right)
{
    const map_point_t *a = left, *b = right;
    if (a->contig != b->contig)
        return a->contig < b->contig ? -1 : 1;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (a->distance > b->distance) - (a->distance < b->distance);
}

status_t map_points_sort(map_points_t *self, const builder_t *builder, error_info_t *error)
{
    map_point_t *point = self->point;
    size_t sorted_count = 1, unique_count = min_size(self->count, 1);
    while (sorted_count < self->count &&
           compare_points(&point[sorted_count - 1], &point[sorted_count]) <= 0)
        sorted_count++;
    if (sorted_count < self->count)
        qsort(point, self->count, sizeof *point, compare_points);
    for (size_t k = 1; k < self->count; k++) {
        map_point_t previous = point[unique_count - 1];
        bool is_same_contig = point[k].contig == previous.contig;
        if (is_same_contig && point[k].distance < previous.distance)
            return set_error(error, ERR_INPUT,
                             "the distance falls from %g to %g at position %u of contig '%s'; it "
                             "must be cumulative, and a map of several contigs needs a column "
                             "that names them",
                             previous.distance, point[k].distance, point[k].position,
                             dataset_contig_name(&builder->data, previous.contig));
        if (!is_same_contig || point[k].position > previous.position)
            point[unique_count++] = point[k];
    }
    self->count = unique_count;
    if (self->count < 2)
        return set_error(error, ERR_INPUT, "a genetic map needs at least two positions");
    return STATUS_OK;
}

static map_unit_t infer_unit(const map_points_t *self)
{
    double distance = 0, length_bp = 0;
    for (size_t k = 1; k < self->count; k++)
        if (self->point[k].contig == self->point[k - 1].contig) {
            distance += self->point[k].distance - self->point[k - 1].distance;
            length_bp += self->point[k].position - self->point[k - 1].position;
        }
    return distance < MIN_CENTIMORGANS_PER_BP * length_bp ? MAP_UNIT_MORGANS
                                                          : MAP_UNIT_CENTIMORGANS;
}

status_t map_points_store(const map_points_t *self, map_unit_t unit, builder_t *builder,
                          error_info_t *error)
{
    unit = unit == MAP_UNIT_UNSTATED ? infer_unit(self) : unit;
    double units_per_morgan = unit == MAP_UNIT_MORGANS ? 1 : 100;
    for (const map_point_t *point = self->point; point < self->point + self->count; point++) {
        builder->data.contig[point->contig].length = point->position;
        TRY(builder_add_point(builder, point->contig, point->position,
                              point->distance / units_per_morgan, error));
    }
    return STATUS_OK;
}
