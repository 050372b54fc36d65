#include "arg/arg.h"

#include <math.h>
#include <stdlib.h>

status_t arg_init(arg_t *self, size_t haplotype_count, size_t segment_count, error_info_t *error)
{
    *self = (arg_t){.haplotype_count = haplotype_count,
                    .haplotype = calloc(haplotype_count, sizeof *self->haplotype),
                    .first_segment = calloc(haplotype_count + 1, sizeof *self->first_segment),
                    .segment = calloc(segment_count + 1, sizeof *self->segment)};
    if (self->haplotype == nullptr || self->first_segment == nullptr || self->segment == nullptr)
        return set_memory_error(error);
    return STATUS_OK;
}

void arg_free(arg_t *self)
{
    free(self->haplotype);
    free(self->first_segment);
    free(self->segment);
    *self = (arg_t){};
}

static bool are_segments_valid(const arg_t *self, size_t rank, size_t segment_count, uint32_t end)
{
    const size_t first = self->first_segment[rank], last = self->first_segment[rank + 1];
    if (first >= last || last > segment_count || self->segment[first].start != 0)
        return false;
    for (size_t i = first; i < last; i++) {
        const arg_segment_t *segment = &self->segment[i];
        if (segment->parent >= rank || segment->node >= segment_count || segment->start >= end ||
            !isfinite(segment->time) || segment->time <= 0 ||
            (i > first && segment->start <= segment[-1].start))
            return false;
    }
    return true;
}

bool arg_is_valid(const arg_t *self, size_t segment_count, uint32_t end)
{
    const size_t n = self->haplotype_count;
    if (n < 2 || n > ARG_MAX_HAPLOTYPES || self->first_segment[0] != 0 ||
        self->first_segment[1] != 0 || arg_count_segments(self) != segment_count)
        return false;
    bool is_ranked[ARG_MAX_HAPLOTYPES] = {};
    for (size_t rank = 0; rank < n; rank++) {
        const uint32_t haplotype = self->haplotype[rank];
        if (haplotype >= n || is_ranked[haplotype] ||
            (rank > 0 && !are_segments_valid(self, rank, segment_count, end)))
            return false;
        is_ranked[haplotype] = true;
    }
    return true;
}
