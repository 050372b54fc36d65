/* Genetic distance along one contig. */
#pragma once

#include "dataset/dataset.h"

/* A view into a dataset, which must outlive it. */
typedef struct {
    size_t point_count;       /* at least two */
    const uint32_t *position; /* [point_count] increasing */
    const double *morgans;    /* [point_count] cumulative */
} genetic_map_t;

/* Rejects a dataset that has no genetic distances. */
status_t genetic_map_check_kind(const dataset_t *map, error_info_t *error);

/* False for a map without a contig column, such as IMPUTE's. */
bool genetic_map_names_contigs(const dataset_t *map);

/* Finds the contig, with or without its "chr", in the first of `maps` that has it. A map that names
 * no contig serves any if it is the only map; otherwise it serves the contig in its label. Rejects
 * datasets that are not maps, and a contig that none has. */
status_t genetic_map_find(genetic_map_t *self, const dataset_t *const *maps, size_t map_count,
                          const char *contig, error_info_t *error);

/* Cumulative distance: linear between points, and at the map's mean rate beyond its ends. */
double genetic_map_morgans(const genetic_map_t *self, uint32_t position);
