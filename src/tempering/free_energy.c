#include "tempering/free_energy.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/stats.h"

static constexpr int CROOKS_BINS = 12;
static constexpr int CROOKS_MIN_COUNT = 3;

/* ln of the mean of exp(scale × value). */
static double compute_ln_mean_exp(const double *value, size_t count, double scale)
{
    double largest = -INFINITY, sum = 0;
    for (size_t n = 0; n < count; n++)
        largest = fmax(largest, scale * value[n]);
    for (size_t n = 0; n < count; n++)
        sum += exp(scale * value[n] - largest);
    return largest + log(sum / (double)count);
}

double estimate_free_energy_forward(const work_samples_t *work)
{
    return -compute_ln_mean_exp(work->lower, work->count, -1);
}

double estimate_free_energy_reverse(const work_samples_t *work)
{
    return compute_ln_mean_exp(work->upper, work->count, 1);
}

/* Solves Σ_lower f(W - ΔF) = Σ_upper f(ΔF - W), with f(u) = 1/(1 + e^u), by bisection. The left
 * side rises with ΔF and the right falls, and they cross within the range of the work. */
double estimate_free_energy_bennett(const work_samples_t *work)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t n = 0; n < work->count; n++) {
        low = fmin(low, fmin(work->lower[n], work->upper[n]));
        high = fmax(high, fmax(work->lower[n], work->upper[n]));
    }
    while (high - low > 1e-6 * (1 + fabs(low))) {
        double middle = (low + high) / 2, balance = 0;
        for (size_t n = 0; n < work->count; n++)
            balance +=
                1 / (1 + exp(work->lower[n] - middle)) - 1 / (1 + exp(middle - work->upper[n]));
        *(balance < 0 ? &low : &high) = middle;
    }
    return (low + high) / 2;
}

double compute_reweighting_ess(const double *value, size_t count, double scale)
{
    return exp(2 * compute_ln_mean_exp(value, count, scale) -
               compute_ln_mean_exp(value, count, 2 * scale));
}

double compute_top_weight_fraction(const double *sorted, size_t count, double scale)
{
    size_t top = divide_up(count, 100);
    const double *heaviest = scale < 0 ? sorted : sorted + count - top;
    return exp(compute_ln_mean_exp(heaviest, top, scale) -
               compute_ln_mean_exp(sorted, count, scale)) *
           (double)top / (double)count;
}

typedef struct {
    double count, sum;
} bin_t;

static bin_t count_between(const double *value, size_t count, double above, double up_to)
{
    bin_t bin = {};
    for (size_t n = 0; n < count; n++) {
        if (value[n] > above && value[n] <= up_to) {
            bin.count++;
            bin.sum += value[n];
        }
    }
    return bin;
}

/* A bin stands at the average of the two samples' means within it: the ratio of their counts is
 * that of the densities there, to second order in the bin's width. */
double crooks_slope(const work_samples_t *work, double *scratch)
{
    size_t count = work->count, used = 0;
    memcpy(scratch, work->lower, count * sizeof *scratch);
    memcpy(scratch + count, work->upper, count * sizeof *scratch);
    stats_sort(scratch, 2 * count);

    double centre[CROOKS_BINS], ln_ratio[CROOKS_BINS], above = -INFINITY;
    for (size_t b = 1; b <= CROOKS_BINS; b++) {
        double up_to = stats_quantile(scratch, 2 * count, (double)b / CROOKS_BINS);
        bin_t lower = count_between(work->lower, count, above, up_to);
        bin_t upper = count_between(work->upper, count, above, up_to);
        if (lower.count >= CROOKS_MIN_COUNT && upper.count >= CROOKS_MIN_COUNT) {
            centre[used] = (lower.sum / lower.count + upper.sum / upper.count) / 2;
            ln_ratio[used++] = log(upper.count / lower.count);
        }
        above = up_to;
    }
    return used < 3 ? NAN : stats_line(centre, ln_ratio, used).slope;
}
