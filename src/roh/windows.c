#include "roh/windows.h"

#include <math.h>

#include "dataset/bits.h"
#include "dataset/genetic_map.h"

/* A map's flat intervals are unmeasured rather than free of crossovers. */
static constexpr double MIN_RELATIVE_RATE = 0.01;

static size_t count_windows(const contig_t *contig, uint32_t min_length_bp)
{
    uint64_t span_bp = contig->end - contig->start;
    return span_bp * WINDOWS_PER_MIN_RUN / min_length_bp * (span_bp >= min_length_bp);
}

static status_t fill_contig(roh_windows_t *self, const roh_request_t *request, size_t index,
                            error_info_t *error)
{
    const contig_t *contig = &self->cohort->contig[index];
    genetic_map_t map = {};
    if (request->map_count > 0)
        TRY(genetic_map_find(&map, request->genetic_map, request->map_count, contig->name, error));
    uint64_t count = roh_windows_count_in(self, index), span_bp = contig->end - contig->start;
    uint32_t start = contig->start;
    for (size_t k = 0, w = self->first[index]; k < count; k++, start = self->end[w++]) {
        uint32_t end = self->end[w] = contig->start + (uint32_t)((k + 1) * span_bp / count);
        double morgans = request->recombination_rate * (end - start);
        if (request->map_count > 0)
            morgans = fmax(genetic_map_morgans(&map, end) - genetic_map_morgans(&map, start),
                           MIN_RELATIVE_RATE * morgans);
        bool called = request->cohort->has_marker_data ||
                      cohort_called_bp(self->cohort, index, start, end) > 0;
        self->morgans[w] = (float)morgans;
        self->assessed_bp[w] = called ? (float)(end - start) : 0;
        self->total_morgans += morgans;
        self->total_assessed_bp += self->assessed_bp[w];
    }
    return STATUS_OK;
}

/* 2p(1 - p), with one pseudocount for each allele, so that one genome gives usable weights. */
status_t roh_windows_weigh_markers(roh_windows_t *self, arena_t *arena, error_info_t *error)
{
    constexpr size_t BATCH = 4096;
    const cohort_t *cohort = self->cohort;
    size_t haplotype_count = 2 * cohort->individual_count;
    uint32_t *haplotype = arena_array(arena, uint32_t, haplotype_count);
    self->site_heterozygosity = arena_array(arena, float, cohort->site_count);
    if (arena->failed)
        return set_memory_error(error);
    for (uint32_t h = 0; h < haplotype_count; h++)
        haplotype[h] = h;
    for (size_t first = 0; first < cohort->site_count; first += BATCH) {
        uint16_t called[BATCH], alternative[BATCH];
        size_t count = min_size(BATCH, cohort->site_count - first);
        cohort_count_alleles(cohort, haplotype, haplotype_count, first, count, called, alternative);
        for (size_t s = 0; s < count; s++) {
            double frequency = (alternative[s] + 1.0) / (called[s] + 2.0);
            self->site_heterozygosity[first + s] = (float)(2 * frequency * (1 - frequency));
        }
    }
    return STATUS_OK;
}

status_t roh_windows_init(roh_windows_t *self, const roh_request_t *request, arena_t *arena,
                          error_info_t *error)
{
    const cohort_t *cohort = request->cohort;
    *self = (roh_windows_t){.cohort = cohort,
                            .first = arena_array(arena, size_t, cohort->contig_count + 1)};
    if (arena->failed)
        return set_memory_error(error);
    for (size_t c = 0; c < cohort->contig_count; c++) {
        size_t count = count_windows(&cohort->contig[c], request->min_length_bp);
        self->first[c + 1] = self->count += count;
        self->max_per_contig = max_size(self->max_per_contig, count);
    }
    self->end = arena_array(arena, uint32_t, self->count);
    self->morgans = arena_array(arena, float, self->count);
    self->assessed_bp = arena_array(arena, float, self->count);
    if (arena->failed)
        return set_memory_error(error);
    for (size_t c = 0; c < cohort->contig_count; c++)
        if (roh_windows_count_in(self, c) > 0)
            TRY(fill_contig(self, request, c, error));
    if (self->total_assessed_bp == 0)
        return set_field_error(error, ERR_INPUT, "min_run_length",
                               "no contig has calls and spans min_run_length, %u bases: lower it, "
                               "or use a more contiguous assembly",
                               request->min_length_bp);
    return STATUS_OK;
}

static void count_markers(const roh_windows_t *self, size_t individual, size_t contig,
                          roh_window_t *window)
{
    const cohort_t *cohort = self->cohort;
    const uint32_t *end = self->end + self->first[contig];
    size_t first_row = 2 * individual * cohort->row_words,
           second_row = first_row + cohort->row_words;
    size_t end_site = cohort_site_after(cohort, contig, cohort->contig[contig].end);
    for (size_t s = cohort_site_after(cohort, contig, cohort->contig[contig].start), w = 0;
         s < end_site; s++) {
        if (cohort->missing != nullptr &&
            (bits_get(cohort->missing + first_row, s) || bits_get(cohort->missing + second_row, s)))
            continue;
        while (end[w] < cohort->position[s])
            w++;
        window[w].exposure += self->site_heterozygosity[s];
        window[w].count +=
            bits_get(cohort->allele + first_row, s) != bits_get(cohort->allele + second_row, s);
    }
}

bool roh_windows_fill(const roh_windows_t *self, size_t individual, size_t contig, track_t *track,
                      roh_window_t *window)
{
    size_t count = roh_windows_count_in(self, contig), first = self->first[contig];
    for (size_t w = 0; w < count; w++)
        window[w] = (roh_window_t){.morgans = self->morgans[first + w]};
    if (self->site_heterozygosity != nullptr) {
        count_markers(self, individual, contig, window);
        return true;
    }
    const contig_t *range = &self->cohort->contig[contig];
    track_request_t request = {contig,     range->start, range->end,
                               UINT32_MAX, count,        self->end + first};
    pair_t pair = {2 * (uint32_t)individual, 2 * (uint32_t)individual + 1};
    if (track_fill(track, self->cohort, pair, &request, &(error_info_t){}) != STATUS_OK)
        return false;
    size_t w = 0;
    for (const track_step_t *step = track->step; step < track->step + track->step_count; step++) {
        w += step->position > request.stop[w];
        window[w].exposure += step->called_bp;
        window[w].count += step->kind == TRACK_HETEROZYGOUS;
    }
    return true;
}
