#include "demography/split/split_moments.h"

#include <math.h>

#include "base/dense.h"

static double get_epoch_end(const grid_t *grid, size_t epoch)
{
    return epoch + 1 < grid->epoch_count ? grid->edge[epoch + 1] * grid->unit_gen : INFINITY;
}

/* The mean time to coalescence of two lineages that enter at `from_gen`, given that the time is
 * `tail_gen` for those that reach `to_gen`. size[k] is 2N. Sets slope[k], the derivative in ln N,
 * and `survival`, the derivative in `tail_gen`. */
static double compute_mean_time(const grid_t *grid, const double *size, double from_gen,
                                double to_gen, double tail_gen, double *slope, double *survival)
{
    double mean_gen = tail_gen, passing[MAX_EPOCHS];
    for (size_t k = grid->epoch_count; k-- > 0;) {
        double span_gen =
            fmin(get_epoch_end(grid, k), to_gen) - fmax(grid->edge[k] * grid->unit_gen, from_gen);
        passing[k] = span_gen > 0 ? exp(-span_gen / size[k]) : 1;
        slope[k] = size[k] * (1 - passing[k]);
        double next_gen = mean_gen;
        mean_gen = slope[k] + passing[k] * next_gen;
        if (span_gen > 0 && passing[k] > 0)
            slope[k] += passing[k] * span_gen * (next_gen / size[k] - 1);
    }
    *survival = 1;
    for (size_t k = 0; k < grid->epoch_count; k++) {
        slope[k] *= *survival;
        *survival *= passing[k];
    }
    return mean_gen;
}

void split_moments_predict_ratio(ratio_prediction_t *self, const split_side_t side[2], size_t index,
                                 double time_gen)
{
    const split_side_t *population = &side[index];
    const grid_t *grid = population->grid;
    double survival;
    double ancestral_gen = compute_mean_time(grid, population->ancestor_size, time_gen, INFINITY, 0,
                                             self->ancestor_slope, &survival);
    self->within_gen = compute_mean_time(grid, population->branch_size, population->age_gen,
                                         time_gen, ancestral_gen, self->branch_slope, &survival);
    double between_gen = time_gen + ancestral_gen - (side[0].age_gen + side[1].age_gen) / 2;
    self->ln_ratio = log(between_gen / self->within_gen);
    self->drift = -log(survival);
    dense_scale(grid->epoch_count, -1 / self->within_gen, self->branch_slope);
    dense_scale(grid->epoch_count, 1 / between_gen - survival / self->within_gen,
                self->ancestor_slope);
    dense_add(grid->epoch_count, 1, self->branch_slope, self->ancestor_slope);
}

/* The mean time to the first coalescence among so many of the ancestor's lineages. */
static double compute_first_coalescence(const split_side_t side[2], double time_gen,
                                        int lineage_count)
{
    double mean_gen = 0;
    for (size_t index = 0; index < 2; index++) {
        double size[MAX_EPOCHS], slope[MAX_EPOCHS], survival;
        for (size_t k = 0; k < side[index].grid->epoch_count; k++)
            size[k] = 2 * side[index].ancestor_size[k] / (lineage_count * (lineage_count - 1));
        mean_gen +=
            compute_mean_time(side[index].grid, size, time_gen, INFINITY, 0, slope, &survival) / 2;
    }
    return mean_gen;
}

/* After a clean split every shared polymorphism is ancestral. With u = p(1 - p), the ancestor's
 * means of H2 = u, H4 = u (1 - 5u) and H6 = u (1 - 14u + 42u²) are proportional to the times to the
 * first coalescence among 2, 4 and 6 lineages. A drift d then multiplies Hj by exp(-d j(j - 1)/2).
 */
double split_moments_predict_sharing(const split_side_t side[2], double time_gen)
{
    double u1 = compute_first_coalescence(side, time_gen, 2);
    double u2 = (u1 - compute_first_coalescence(side, time_gen, 4)) / 5;
    double u3 = (compute_first_coalescence(side, time_gen, 6) - u1 + 14 * u2) / 42;
    ratio_prediction_t first, second;
    split_moments_predict_ratio(&first, side, 0, time_gen);
    split_moments_predict_ratio(&second, side, 1, time_gen);
    return exp(-2 * (first.drift + second.drift)) * (1 - 4 * u3 / u2) +
           (exp(-5 * first.drift) + exp(-5 * second.drift)) * (1 - 5 * u3 / u2);
}
