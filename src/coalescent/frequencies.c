#include "coalescent/frequencies.h"

#include <math.h>
#include <string.h>

size_t frequencies_get_max_lineages(size_t n)
{
    constexpr double MAX_EXPONENT = 64;
    return (size_t)fmin((double)n, sqrt(MAX_EXPONENT * (double)n));
}

void frequencies_add_weights(size_t n, size_t count, double *weight)
{
    double size = (double)n, excess = size - 2 * (double)count;
    double now = 6 / (size + 1), next = 30 * excess / ((size + 1) * (size + 2));
    size_t max_lineages = frequencies_get_max_lineages(n);
    for (size_t index = 2; index <= max_lineages; index++) {
        double j = (double)index;
        weight[index] += now / 2; /* each lineage mutates at half a pair's rate */
        double after = (3 + 2 * j) / (j * (size + j + 1)) *
                       (excess * next - (1 + j) * (size - j) / (2 * j - 1) * now);
        now = next;
        next = after;
    }
}

double frequencies_first_coalescence(const grid_t *grid, const double *x, size_t lineages,
                                     double *slope)
{
    const size_t epoch_count = grid->epoch_count;
    double pairs = (double)lineages * (double)(lineages - 1) / 2;
    double hazard[MAX_EPOCHS], area[MAX_EPOCHS], survival = 1;
    memset(slope, 0, epoch_count * sizeof *slope);
    size_t reached = 0;
    for (size_t k = 0; k < epoch_count && survival > 1e-30; reached = ++k) {
        bool last = k + 1 == epoch_count;
        double mean_wait = exp(x[k]) / pairs, width = last ? 0 : grid->edge[k + 1] - grid->edge[k];
        hazard[k] = width / mean_wait;
        double ended = last ? 1 : -expm1(-hazard[k]);
        area[k] = survival * ended * mean_wait;
        survival *= 1 - ended;
        slope[k] = area[k] - survival * width;
    }
    double later = 0;
    for (size_t k = reached; k-- > 0;) {
        slope[k] += hazard[k] * later;
        later += area[k];
    }
    return later;
}
