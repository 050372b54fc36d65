#include "smc/thinning.h"

void track_thin_sites(track_t *self, uint32_t window_bp)
{
    size_t retained_count = 0;
    float remaining_bp = 0; /* of the last retained site's window */
    for (size_t i = 0; i < self->step_count; i++) {
        track_step_t step = self->step[i];
        bool is_in_window = step.called_bp < remaining_bp;
        float overlap_bp = is_in_window ? step.called_bp : remaining_bp;
        step.called_bp -= overlap_bp;
        remaining_bp -= overlap_bp;
        if (step.kind == TRACK_HETEROZYGOUS && is_in_window) {
            remaining_bp = remaining_bp > 1 ? remaining_bp - 1 : 0;
            if (i + 1 < self->step_count && self->step[i + 1].kind != TRACK_UNCALLED_GAP)
                continue;
            step.kind = TRACK_PLAIN;
        } else if (step.kind == TRACK_HETEROZYGOUS) {
            remaining_bp = (float)window_bp;
        }
        self->step[retained_count++] = step;
    }
    self->step_count = retained_count;
}
