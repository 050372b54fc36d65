#include "genealogy/branch.h"

#include <math.h>

/* The bins run from this fraction of the unit of time to the age at which a pair has had this
 * hazard.
 */
static constexpr double MIN_BIN_TIME = 3e-3;
static constexpr double MAX_BIN_HAZARD = 8;

/* ln Σ_a c_a λ_a^power exp(-λ_a u), with λ_a = a(a-1)/2. Powers -1, 0, 1 and 2 give the integral
 * of S from u on, S, -S' and S''. The slowest term is factored out, so that old ages retain their
 * precision. Terms soon fall faster than geometrically, so few are summed even for large n. */
static double compute_ln_series(size_t haplotype_count, int power, double u)
{
    const double n = (double)haplotype_count;
    double product = 1, sum = 0;
    for (size_t lineages = 2; lineages <= haplotype_count; lineages++) {
        double a = (double)lineages, rate = a * (a - 1) / 2;
        product *= (n - a + 1) / (n + a - 1);
        double term = (2 * a - 1) * product * pow(rate, power + 1) * exp((1 - rate) * u);
        sum += term;
        if (term < 1e-16 * sum)
            break;
    }
    return log(sum * 2 / (n * (n - 1))) - u;
}

static double compute_series(size_t haplotype_count, int power, double u)
{
    return exp(compute_ln_series(haplotype_count, power, u));
}

/* The hazard at the start of each epoch. */
static void compute_epoch_hazards(const history_t *history, double *u)
{
    for (size_t k = 0; k < history->epoch_count; k++)
        u[k] = history_compute_hazard(history, history->start_gen[k]);
}

/* E[t] = ∫S dt; this is epoch k's part. */
static double integrate_epoch_survival(size_t n, const history_t *history, const double *u,
                                       size_t k)
{
    double beyond = k + 1 < history->epoch_count ? compute_series(n, -1, u[k + 1]) : 0;
    return 2 * history->size[k] * (compute_series(n, -1, u[k]) - beyond);
}

double branch_compute_mean_gen(size_t haplotype_count, const history_t *history)
{
    double u[MAX_EPOCHS], mean = 0;
    compute_epoch_hazards(history, u);
    for (size_t k = 0; k < history->epoch_count; k++)
        mean += integrate_epoch_survival(haplotype_count, history, u, k);
    return mean;
}

branch_bins_t branch_create_bins(size_t haplotype_count, const history_t *history, double unit_gen)
{
    const double lowest = log(MIN_BIN_TIME);
    const double width =
        (log(history_invert_hazard(history, MAX_BIN_HAZARD) / unit_gen) - lowest) / BRANCH_BINS;
    branch_bins_t self = {.ln_lowest = (float)lowest, .ln_width = (float)width};
    double survivors = 1, mean = 0;
    for (int b = 0; b < BRANCH_BINS; b++) {
        double end_gen = unit_gen * exp(lowest + (b + 1) * width);
        double after =
            b + 1 < BRANCH_BINS
                ? compute_series(haplotype_count, 0, history_compute_hazard(history, end_gen))
                : 0;
        self.time[b] = (float)exp(lowest + (b + 0.5) * width);
        self.mass[b] = (float)fmax(survivors - after, 0);
        mean += self.mass[b] * self.time[b];
        survivors = after;
    }
    for (int b = 0; b < BRANCH_BINS; b++)
        self.redraw[b] = (float)(self.mass[b] * self.time[b] / mean);
    return self;
}

static double get_knot_gen(int knot, double unit_gen)
{
    return unit_gen * exp(BRANCH_LOWEST_KNOT + (double)knot / BRANCH_KNOTS_PER_UNIT);
}

branch_prior_t branch_create_prior(size_t haplotype_count, const history_t *history,
                                   double unit_gen)
{
    branch_prior_t self = {.epoch_count = (uint32_t)history->epoch_count};
    for (int knot = 0; knot < BRANCH_KNOTS; knot++)
        self.smooth[knot] = (float)compute_ln_series(
            haplotype_count, 1, history_compute_hazard(history, get_knot_gen(knot, unit_gen)));
    for (size_t k = 0; k < history->epoch_count; k++) {
        self.ln_edge[k] = (float)log(history->start_gen[k] / unit_gen);
        self.jump[k] = (float)log(history->size[k] / (k > 0 ? history->size[k - 1] : unit_gen / 2));
    }
    self.ln_mean = (float)log(branch_compute_mean_gen(haplotype_count, history) / unit_gen);
    return self;
}

/* Raising ln N_k lowers the hazard at any later age by the part of it that epoch k gave. */
static void add_through_hazard(const history_t *history, double t_gen, double d_hazard,
                               double *d_ln_size)
{
    const size_t epoch_count = history->epoch_count;
    for (size_t k = 0; k < epoch_count && history->start_gen[k] < t_gen; k++) {
        double end = k + 1 < epoch_count ? fmin(history->start_gen[k + 1], t_gen) : t_gen;
        d_ln_size[k] -= d_hazard * (end - history->start_gen[k]) / (2 * history->size[k]);
    }
}

void branch_prior_backward(size_t haplotype_count, const history_t *history, double unit_gen,
                           const branch_prior_t *gradient, double *d_ln_size)
{
    const size_t epoch_count = history->epoch_count;
    const size_t n = haplotype_count;
    const double d_mean_gen = gradient->ln_mean / branch_compute_mean_gen(n, history);
    double u[MAX_EPOCHS];
    compute_epoch_hazards(history, u);
    for (size_t k = 0; k < epoch_count; k++)
        d_ln_size[k] = gradient->jump[k] - (k + 1 < epoch_count ? gradient->jump[k + 1] : 0) +
                       d_mean_gen * integrate_epoch_survival(n, history, u, k);
    for (size_t k = 1; k < epoch_count; k++) {
        double growth = 2 * (history->size[k - 1] - history->size[k]);
        add_through_hazard(history, history->start_gen[k],
                           d_mean_gen * growth * compute_series(n, 0, u[k]), d_ln_size);
    }
    for (int knot = 0; knot < BRANCH_KNOTS; knot++) {
        double t_gen = get_knot_gen(knot, unit_gen),
               hazard = history_compute_hazard(history, t_gen);
        double slope = -exp(compute_ln_series(n, 2, hazard) - compute_ln_series(n, 1, hazard));
        add_through_hazard(history, t_gen, gradient->smooth[knot] * slope, d_ln_size);
    }
}
