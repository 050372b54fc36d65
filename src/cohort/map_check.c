#include "cohort/map_check.h"

#include <math.h>

#include "dataset/dataset_internal.h"
#include "dataset/genetic_map.h"

/* Genome-wide rates run from about 0.1 cM/Mb in conifers to 350 in yeast. A shorter map may be one
 * hotspot. */
static constexpr double MIN_CM_PER_MB = 0.02;
static constexpr double MAX_CM_PER_MB = 600;
static constexpr double MIN_CHECKED_BP = 10000;
/* One map may serve several contigs, as in a simulation, if each ends this near the map's end. */
static constexpr double MAX_LENGTH_RATIO = 1.1;

static status_t check_rate(const dataset_t *map, error_info_t *error)
{
    double morgans = 0, length_bp = 0;
    for (size_t c = 0; c < map->head.contig_count; c++) {
        size_t first = map->contig[c].first_site, count = map->contig[c].site_count;
        if (count < 2)
            continue;
        morgans += map->morgans[first + count - 1] - map->morgans[first];
        length_bp += map->position[first + count - 1] - map->position[first];
    }
    double rate = 1e8 * morgans / fmax(length_bp, 1);
    if (length_bp < MIN_CHECKED_BP || (rate >= MIN_CM_PER_MB && rate <= MAX_CM_PER_MB))
        return STATUS_OK;
    return set_field_error(error, ERR_INPUT, "genetic_map",
                           "%s has an implausible mean rate of %.3g cM/Mb; positions must be in "
                           "bases, and distances cumulative, in cM or in a column named Morgans",
                           map->label, rate);
}

static status_t check_shared_map(const cohort_t *self, const dataset_t *map, error_info_t *error)
{
    double map_end = map->position[map->head.site_count - 1];
    for (size_t c = 0; self->contig_count > 1 && c < self->contig_count; c++)
        if (fabs(log(self->contig[c].end / map_end)) > log(MAX_LENGTH_RATIO))
            return set_field_error(error, ERR_INPUT, "genetic_map",
                                   "%s names no contig, and cannot be the map of all %zu, since "
                                   "it ends at %.0f and contig %s at %u; give a map for each, or "
                                   "choose its contig with `region`",
                                   map->label, self->contig_count, map_end, self->contig[c].name,
                                   self->contig[c].end);
    return STATUS_OK;
}

status_t cohort_check_maps(const cohort_t *self, const dataset_t *const *maps, size_t map_count,
                           error_info_t *error)
{
    for (size_t k = 0; k < map_count; k++) {
        TRY(genetic_map_check_kind(maps[k], error));
        TRY(check_rate(maps[k], error));
    }
    if (map_count == 1 && !genetic_map_names_contigs(maps[0]))
        TRY(check_shared_map(self, maps[0], error));
    status_t status = STATUS_OK;
    for (size_t c = self->contig_count; map_count > 0 && c-- > 0;) {
        genetic_map_t map;
        status = genetic_map_find(&map, maps, map_count, self->contig[c].name, error);
        if (status == STATUS_OK)
            break;
    }
    return status;
}
