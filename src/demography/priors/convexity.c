#include "demography/priors/convexity.h"

#include <math.h>

#include "base/dense.h"

/* The sd of the window, in epochs: about what the data resolve. With it, the draws' mean
 * heterozygosity matches the observed one on simulated histories. */
static constexpr double RESOLUTION = 2;

static constexpr double RECENT_TIME = 0.01;      /* in mean pairwise coalescence times */
static constexpr double RECENT_MARKER_GEN = 200; /* marker data have no such unit */

/* The correction moves the target but not the slope, so it overshoots beyond this deviation. */
static constexpr double MAX_LN_RATE = 1;

double compute_recency(const grid_t *grid, double time)
{
    double threshold = grid->unit_bp > 0 ? RECENT_TIME : RECENT_MARKER_GEN / grid->unit_gen;
    return 1 / (1 + pow(time / threshold, 4));
}

static void compute_window(size_t epoch_count, size_t epoch, double *weight)
{
    double total = 0;
    for (size_t k = 0; k < epoch_count; k++) {
        double distance = ((double)k - (double)epoch) / RESOLUTION;
        weight[k] = exp(-distance * distance / 2);
        total += weight[k];
    }
    dense_scale(epoch_count, 1 / total, weight);
}

void convexity_correct(gaussian_likelihood_t *summary, const double (*curve)[MAX_EPOCHS],
                       size_t count)
{
    const size_t epoch_count = summary->grid.epoch_count;
    double window[MAX_EPOCHS][MAX_EPOCHS], gap[MAX_EPOCHS] = {}, shift[MAX_EPOCHS];
    double mean_ln_rate[MAX_EPOCHS] = {};
    for (size_t k = 0; k < epoch_count; k++)
        compute_window(epoch_count, k, window[k]);
    for (size_t index = 0; index < count; index++) {
        const double *x = curve[index];
        double ln_rate[MAX_EPOCHS], rate[MAX_EPOCHS]; /* relative to the summary's centre */
        for (size_t k = 0; k < epoch_count; k++) {
            ln_rate[k] = summary->centre[k] - x[k];
            rate[k] = exp(ln_rate[k]);
        }
        for (size_t k = 0; k < epoch_count; k++) {
            double local = log(dense_dot(epoch_count, window[k], rate));
            gap[k] += (local - dense_dot(epoch_count, window[k], ln_rate)) / (double)count;
            mean_ln_rate[k] += local / (double)count;
        }
    }
    for (size_t k = 0; k < epoch_count; k++) {
        double ln_rate = fmin(fmax(mean_ln_rate[k], -MAX_LN_RATE), MAX_LN_RATE);
        gap[k] +=
            compute_recency(&summary->grid, summary->grid.middle[k]) * (expm1(ln_rate) - ln_rate);
    }
    dense_apply(summary->rank, epoch_count, summary->basis, gap, shift);
    dense_add(summary->rank, 1, shift, summary->target);
}
