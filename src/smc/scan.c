#include "smc/scan.h"

#include <stdlib.h>

#include "base/memory.h"

void scan_steps_from_track(scan_step_t *step, const track_t *track, uint32_t start, double unit_bp)
{
    float per_bp = (float)(1 / unit_bp);
    for (size_t i = 0; i < track->step_count; i++) {
        track_step_t from = track->step[i];
        float bases = from.kind == TRACK_UNCALLED_GAP
                          ? (float)(from.position - start) + from.called_bp
                          : from.called_bp;
        step[i] = (scan_step_t){bases * per_bp, from.kind};
        start = from.position;
    }
}

bool scan_rows_reserve(scan_rows_t *self, size_t step_count)
{
    if (self->memory != nullptr && step_count <= self->capacity)
        return true;
    scan_rows_free(self);
    size_t count = 16 * divide_up(step_count + step_count / 4 + 1, 16); /* keeps the size aligned */
    scan_row_t *row =
        aligned_alloc(alignof(scan_row_t), count * (3 * sizeof *row + 2 * sizeof(int)));
    if (row == nullptr)
        return false;
    int *exponent = (int *)(row + 3 * count);
    *self = (scan_rows_t){count - 1,        row, row + count, row + 2 * count, exponent,
                          exponent + count, row};
    return true;
}

void scan_rows_free(scan_rows_t *self)
{
    free(self->memory);
    *self = (scan_rows_t){};
}
