#include "likelihood/blocks.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* Lengths are in the grid's units, of about one heterozygous site each. */
static constexpr double TARGET_BLOCK_COUNT = 100;
static constexpr double TARGET_BLOCK_LENGTH = 500;
static constexpr double MAX_BLOCKS = 400;
static constexpr double MAX_INTERVAL_LENGTH = 4000; /* bounds the scan's rows */

/* Where the data cannot give both the number and the length, each falls short by the same factor.
 */
static size_t choose_block_count(double called_length)
{
    double full = called_length / TARGET_BLOCK_LENGTH;
    return (size_t)fmax(2, full >= TARGET_BLOCK_COUNT ? fmin(full, MAX_BLOCKS)
                                                      : sqrt(full * TARGET_BLOCK_COUNT));
}

static uint32_t get_interval_edge(const contig_t *contig, size_t part, size_t parts,
                                  uint32_t bin_bp)
{
    uint32_t offset = (uint32_t)((uint64_t)(contig->end - contig->start) * part / parts);
    return contig->start + offset - (bin_bp > 0 && part < parts ? offset % bin_bp : 0);
}

status_t blocks_init(blocks_t *self, const cohort_t *cohort, double unit_bp, error_info_t *error)
{
    *self = (blocks_t){};
    double span_bp = 0, called_bp = 0;
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const contig_t *contig = &cohort->contig[c];
        span_bp += contig->end - contig->start;
        called_bp += cohort_called_bp(cohort, c, contig->start, contig->end);
    }
    size_t requested = choose_block_count(called_bp / unit_bp);
    double block_bp = span_bp / (double)requested;
    double interval_bp =
        block_bp / ceil(called_bp / (double)requested / (MAX_INTERVAL_LENGTH * unit_bp));
    self->first_interval = calloc(requested + 1, sizeof *self->first_interval);
    self->interval =
        calloc(cohort->contig_count + (size_t)(span_bp / interval_bp) + 1, sizeof *self->interval);
    if (self->first_interval == nullptr || self->interval == nullptr)
        return set_memory_error(error);

    size_t interval_count = 0, current = SIZE_MAX;
    double passed_bp = 0;
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const contig_t *contig = &cohort->contig[c];
        size_t parts = (size_t)fmax(1, round((contig->end - contig->start) / interval_bp));
        for (size_t part = 0; part < parts; part++) {
            block_interval_t interval = {
                c, get_interval_edge(contig, part, parts, cohort->bin_bp),
                get_interval_edge(contig, part + 1, parts, cohort->bin_bp)};
            double length_bp = interval.end - interval.start;
            size_t block =
                min_size((size_t)((passed_bp + length_bp / 2) / block_bp), requested - 1);
            passed_bp += length_bp;
            if (length_bp == 0 || cohort_called_bp(cohort, c, interval.start, interval.end) == 0)
                continue;
            if (block != current && self->count < requested)
                self->first_interval[self->count++] = interval_count;
            current = block;
            self->interval[interval_count++] = interval;
        }
    }
    self->first_interval[self->count] = interval_count;
    return STATUS_OK;
}

void blocks_free(blocks_t *self)
{
    free(self->first_interval);
    free(self->interval);
    *self = (blocks_t){};
}

void blocks_centre(size_t block_count, size_t width, const double *exposure, double *value)
{
    double total_exposure = 0;
    for (size_t b = 0; b < block_count; b++)
        total_exposure += exposure[b];
    for (size_t k = 0; k < width && total_exposure > 0; k++) {
        double total = 0;
        for (size_t b = 0; b < block_count; b++)
            total += value[b * width + k];
        for (size_t b = 0; b < block_count; b++)
            value[b * width + k] -= total * exposure[b] / total_exposure;
    }
}
