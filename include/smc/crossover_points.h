/* A genetic map, for a chain whose recombination rate is uniform.
 *
 * The chain runs at a background rate, and the rest of the genetic distance is concentrated at
 * points. Across a point the chain recombines and observes nothing, exactly as across an uncalled
 * gap, so the scan kernels need no other kind of step. */
#pragma once

#include "cohort/track.h"
#include "dataset/genetic_map.h"

typedef struct {
    const genetic_map_t *map;
    double background_rate; /* Morgans per base */
    uint32_t cell_bp;       /* each cell has at most one point, at its middle */
    double min_morgans;     /* a smaller excess is carried over to the next cell */
} crossover_settings_t;

/* Zero-initialise, and reuse from call to call. */
typedef struct {
    size_t count, position_capacity, length_capacity;
    uint32_t *position; /* [count] increasing: the stops of a track_request_t */
    float *length_bp;   /* [count] the bases that would recombine as often in the background */
} crossover_points_t;

/* Finds the points in (start, end]. False if memory ran out. */
[[nodiscard]] bool crossover_points_find(crossover_points_t *self,
                                         const crossover_settings_t *settings, uint32_t start,
                                         uint32_t end);

/* Inserts the points that lie in the track, which starts after base `start` and was filled with
 * them as its stops. Each becomes a TRACK_UNCALLED_GAP of no bases, with its length in `called_bp`.
 * False if memory ran out. */
[[nodiscard]] bool crossover_points_insert(const crossover_points_t *self, track_t *track,
                                           uint32_t start);

void crossover_points_free(crossover_points_t *self);
