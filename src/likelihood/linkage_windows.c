#include "likelihood/linkage_windows.h"

#include <math.h>

#include "dataset/genetic_map.h"

static constexpr int MIN_CONTIG_WINDOWS = 4;
static constexpr double MAX_TOTAL_MORGANS = 1000; /* over ten times the longest known map */
static constexpr int TARGET_BLOCK_COUNT = 48;
static constexpr int MIN_BLOCK_WINDOWS = 80; /* shorter contigs are pooled */

/* A window that spans more than this multiple of the mean number of bases, as in a centromere, is
 * weighted down to it. The weight must not depend on the genotypes. */
static constexpr double MAX_RELATIVE_SPAN = 3;

typedef struct {
    genetic_map_t map; /* point_count is 0 for a uniform rate */
    double rate, origin_morgans;
    size_t window_count; /* 0 if the contig is skipped */
} contig_map_t;

static double compute_morgans(const contig_map_t *self, uint32_t position)
{
    double morgans = self->map.point_count > 0 ? genetic_map_morgans(&self->map, position)
                                               : self->rate * position;
    return morgans - self->origin_morgans;
}

static contig_map_t make_contig_map(const cohort_t *cohort, const contig_t *contig,
                                    const linkage_map_t *map)
{
    contig_map_t self = {.rate = map->rate};
    error_info_t ignored;
    if (contig->site_count == 0 ||
        (map->map_count > 0 && genetic_map_find(&self.map, map->maps, map->map_count, contig->name,
                                                &ignored) != STATUS_OK))
        return self;
    const uint32_t *position = cohort->position + contig->first_site;
    self.origin_morgans = compute_morgans(&self, position[0]);
    double morgans =
        fmin(compute_morgans(&self, position[contig->site_count - 1]), MAX_TOTAL_MORGANS);
    size_t window_count = (size_t)(morgans / LINKAGE_WINDOW_MORGANS) + 1;
    self.window_count = window_count >= MIN_CONTIG_WINDOWS ? window_count : 0;
    return self;
}

/* Fills first_site [window_count + 1] and weight [window_count]. */
static void assign_sites(const cohort_t *cohort, const contig_t *contig, const contig_map_t *map,
                         double max_span_bp, size_t *first_site, float *weight)
{
    first_site[0] = contig->first_site;
    for (size_t w = 0; w < map->window_count; w++) {
        size_t low = first_site[w], high = contig->first_site + contig->site_count;
        while (low < high) {
            size_t middle = low + (high - low) / 2;
            if (compute_morgans(map, cohort->position[middle]) <
                (double)(w + 1) * LINKAGE_WINDOW_MORGANS)
                low = middle + 1;
            else
                high = middle;
        }
        first_site[w + 1] = low;
        double span_bp =
            low > first_site[w] ? cohort->position[low - 1] - cohort->position[first_site[w]] : 0;
        weight[w] = span_bp > max_span_bp ? (float)(max_span_bp / span_bp) : 1;
    }
}

typedef struct {
    linkage_windows_t *windows;
    size_t split_windows, pool_windows; /* the lengths at which blocks are split, and closed */
    size_t segment_count, group_count;
    size_t pooled_windows; /* in the last block, if it is still open; otherwise 0 */
} block_builder_t;

/* Appends the windows from `start` to `end` of a contig to the last block. */
static void add_segments(block_builder_t *self, linkage_segment_t contig, size_t start, size_t end)
{
    linkage_windows_t *windows = self->windows;
    size_t part_count = divide_up(end - start, LINKAGE_MAX_SEGMENT_WINDOWS);
    for (size_t part = 0; part < part_count; part++) {
        size_t first = start + (end - start) * part / part_count;
        size_t last = start + (end - start) * (part + 1) / part_count;
        size_t overlap_count = min_size(contig.window_count - last, LINKAGE_MAX_LAG);
        windows->segment[self->segment_count++] = (linkage_segment_t){
            last - first, overlap_count, contig.first_site + first, contig.weight + first};
        windows->max_segment_span =
            max_size(windows->max_segment_span, last - first + overlap_count);
    }
    windows->block[windows->block_count - 1].segment_count += part_count;
}

static void add_contig(block_builder_t *self, linkage_segment_t contig)
{
    linkage_windows_t *windows = self->windows;
    size_t length = contig.window_count;
    size_t part_count = max_size((length + self->split_windows / 2) / self->split_windows, 1);
    bool joins_open_block = self->pooled_windows > 0 && part_count == 1;
    self->group_count += !joins_open_block;
    for (size_t part = 0; part < part_count; part++) {
        if (!joins_open_block)
            windows->block[windows->block_count++] = (linkage_block_t){
                .first_segment = self->segment_count, .linkage_group = self->group_count - 1};
        add_segments(self, contig, length * part / part_count, length * (part + 1) / part_count);
    }
    self->pooled_windows += length;
    if (self->pooled_windows >= self->pool_windows)
        self->pooled_windows = 0;
    for (size_t lag = 0; lag < min_size(length, LINKAGE_MAX_LAG); lag++)
        windows->pair_count[lag] += (double)(length - lag);
}

status_t linkage_windows_init(linkage_windows_t *self, const cohort_t *cohort,
                              const linkage_map_t *map, arena_t *arena, error_info_t *error)
{
    *self = (linkage_windows_t){};
    contig_map_t *contig_map = arena_array(arena, contig_map_t, cohort->contig_count);
    if (arena->failed)
        return set_memory_error(error);
    size_t total = 0;
    double span_bp = 0;
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const contig_t *contig = &cohort->contig[c];
        contig_map[c] = make_contig_map(cohort, contig, map);
        total += contig_map[c].window_count;
        if (contig_map[c].window_count > 0)
            span_bp += cohort->position[contig->first_site + contig->site_count - 1] -
                       cohort->position[contig->first_site];
    }
    if ((double)total * LINKAGE_WINDOW_MORGANS >= MAX_TOTAL_MORGANS)
        return set_field_error(
            error, ERR_LIMIT, map->map_count > 0 ? "genetic_map" : "recombination_rate",
            "the genome's genetic length exceeds the maximum, %g Morgans", MAX_TOTAL_MORGANS);
    size_t capacity = cohort->contig_count + 3 * total / LINKAGE_MAX_SEGMENT_WINDOWS + 1;
    size_t *first_site = arena_array(arena, size_t, total + cohort->contig_count);
    float *weight = arena_array(arena, float, total);
    self->segment = arena_array(arena, linkage_segment_t, capacity);
    self->block = arena_array(arena, linkage_block_t, capacity);
    if (arena->failed)
        return set_memory_error(error);

    self->window_count = total;
    block_builder_t builder = {
        .windows = self,
        .split_windows = max_size(total / TARGET_BLOCK_COUNT, LINKAGE_MAX_SEGMENT_WINDOWS),
        .pool_windows = max_size(total / TARGET_BLOCK_COUNT / 2, MIN_BLOCK_WINDOWS),
    };
    for (size_t c = 0; c < cohort->contig_count; c++) {
        size_t window_count = contig_map[c].window_count;
        if (window_count == 0)
            continue;
        assign_sites(cohort, &cohort->contig[c], &contig_map[c],
                     MAX_RELATIVE_SPAN * span_bp / (double)total, first_site, weight);
        add_contig(&builder, (linkage_segment_t){window_count, 0, first_site, weight});
        self->site_count += cohort->contig[c].site_count;
        first_site += window_count + 1;
        weight += window_count;
    }
    return STATUS_OK;
}
