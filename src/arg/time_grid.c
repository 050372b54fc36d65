#include "arg/time_grid.h"

#include <math.h>

#include "genealogy/branch.h"

/* offset_gen over the mean external branch: bins are evenly spaced in t below it. */
static constexpr double OFFSET_FRACTION = 0.25;
/* A pair coalesces below the top edge with probability 1 - exp(-TOP_HAZARD). */
static constexpr double TOP_HAZARD = 10;

time_grid_t time_grid_create(const history_t *history, size_t haplotype_count,
                             double max_sample_age)
{
    const double offset = OFFSET_FRACTION * branch_compute_mean_gen(haplotype_count, history);
    const double top = history_invert_hazard(
        history, history_compute_hazard(history, max_sample_age) + TOP_HAZARD);
    const double ln_width = log1p(top / offset) / TIME_BINS;
    time_grid_t self = {.offset_gen = (float)offset};
    for (int bin = 0; bin < TIME_BINS; bin++) {
        self.edge[bin + 1] = (float)(offset * expm1((bin + 1) * ln_width));
        self.center[bin] = (float)(offset * expm1((bin + 0.5) * ln_width));
        self.hazard[bin] = (float)(history_compute_hazard(history, self.edge[bin + 1]) -
                                   history_compute_hazard(history, self.edge[bin]));
    }
    return self;
}
