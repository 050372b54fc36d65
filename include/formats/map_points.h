/* Collects the points of a genetic map in any order. */
#pragma once

#include "dataset/builder.h"

typedef struct {
    uint32_t contig, position;
    double distance; /* cumulative, in the file's unit */
} map_point_t;

typedef enum { MAP_UNIT_UNSTATED, MAP_UNIT_CENTIMORGANS, MAP_UNIT_MORGANS } map_unit_t;

/* Zero-initialise. The caller frees `point`. */
typedef struct {
    size_t count, capacity;
    map_point_t *point;
} map_points_t;

status_t map_points_add(map_points_t *self, map_point_t point, error_info_t *error);

/* Sorts the points and keeps one at each position. Rejects fewer than two, and distances that
 * decrease. `builder` supplies the contigs' names. */
status_t map_points_sort(map_points_t *self, const builder_t *builder, error_info_t *error);

/* Adds sorted points to the builder. An unstated unit is centimorgans, unless the mean rate would
 * then be implausibly low. */
status_t map_points_store(const map_points_t *self, map_unit_t unit, builder_t *builder,
                          error_info_t *error);
