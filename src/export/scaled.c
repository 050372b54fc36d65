/* PSMC's and MSMC2's files, whose times and sizes are scaled by the mutation rate. */
#include <math.h>

#include "export/formats.h"

static constexpr double PSMC_THETA_PER_RHO =
    4;                                /* PSMC's starting value; its readers only need a rho */
static constexpr int PSMC_ROUND = 20; /* the one that psmc_plot.pl draws */

static constexpr double PSMC_ALPHA = 0.1;
static constexpr int PSMC_INTERVALS_PER_POINT = 4;

/* PSMC's intervals, which psmc2history.pl derives from the pattern and max_t alone: interval k
 * starts at alpha (exp(beta k) - 1), in units of 2 N0 generations. Each takes the size of the step
 * that contains its midpoint. */
typedef struct {
    double n0, beta;
    size_t interval_count;
    size_t point[PSMC_INTERVALS_PER_POINT * CURVE_MAX_POINTS];
} psmc_grid_t;

static double get_interval_start(const psmc_grid_t *grid, double interval)
{
    return PSMC_ALPHA * expm1(grid->beta * interval);
}

/* Any N0 gives the same curve. This one makes the grid logarithmic from the curve's first point. */
static void psmc_grid_init(psmc_grid_t *self, const curve_t *curve)
{
    double first_gen = curve->generations[0], last_gen = curve->generations[curve->count - 1];
    self->n0 = first_gen / (2 * PSMC_ALPHA);
    self->interval_count = PSMC_INTERVALS_PER_POINT * curve->count;
    self->beta = log1p(last_gen / first_gen) / (double)(self->interval_count - 1);
    for (size_t k = 0, point = 0; k < self->interval_count; k++) {
        double middle_gen = 2 * self->n0 * get_interval_start(self, (double)k + 0.5);
        while (point + 1 < curve->count && curve_get_step_start(curve, point + 1) <= middle_gen)
            point++;
        self->point[k] = point;
    }
}

static bool ends_group(const psmc_grid_t *grid, size_t interval)
{
    return interval + 1 == grid->interval_count ||
           grid->point[interval + 1] != grid->point[interval];
}

/* Writes the number of intervals in each group of equal size, and returns the number of groups. */
static size_t write_pattern(const psmc_grid_t *grid, FILE *out)
{
    size_t group_count = 0;
    for (size_t k = 0, first = 0; k < grid->interval_count; k++)
        if (ends_group(grid, k)) {
            fprintf(out, "%s%zu", group_count++ > 0 ? "+" : "", k + 1 - first);
            first = k + 1;
        }
    return group_count;
}

/* Sizes are in units of N0, with theta0 = 4 N0 mu per bin. */
static void write_psmc(const curve_t *curve, FILE *out)
{
    psmc_grid_t grid = {};
    psmc_grid_init(&grid, curve);
    size_t last = grid.interval_count - 1;
    double theta = 4 * grid.n0 * curve->mutation_rate * PSMC_BIN_BP;
    double rho = theta / PSMC_THETA_PER_RHO, max_t = get_interval_start(&grid, (double)last);
    fprintf(out, "CC\t%s, fitted by Escapement. Plot with: psmc_plot.pl -u %g -g %g\n", curve->name,
            curve->mutation_rate, curve->generation_years > 0 ? curve->generation_years : 1);
    fputs("MM\tpattern:", out);
    size_t group_count = write_pattern(&grid, out);
    fprintf(out, ", n:%zu, n_free_lambdas:%zu\n", last, group_count);
    fprintf(out, "MM\tn_iterations:%d, skip:1, max_t:%g, theta/rho:%g\n", PSMC_ROUND, max_t,
            PSMC_THETA_PER_RHO);
    fprintf(out, "MM\tis_decoding:0\nRD\t%d\nRI\t0.001\nTR\t%.15f\t%.15f\n", PSMC_ROUND, theta,
            rho);
    for (size_t k = 0; k <= last; k++)
        fprintf(out, "RS\t%zu\t%.10f\t%.10f\t0.000000\t0.000000\t0.000000\n", k,
                get_interval_start(&grid, (double)k), curve->median[grid.point[k]] / grid.n0);
    fputs("PA\t", out);
    write_pattern(&grid, out);
    fprintf(out, " %.15f %.15f %.10f", theta, rho, max_t);
    for (size_t k = 0; k <= last; k++)
        if (ends_group(&grid, k))
            fprintf(out, " %.10f", curve->median[grid.point[k]] / grid.n0);
    fputs("\n//\n", out);
}

void export_psmc(const curve_set_t *set, FILE *out)
{
    for (size_t i = 0; i < set->count; i++)
        write_psmc(&set->curve[i], out);
}

void export_msmc2(const curve_set_t *set, FILE *out)
{
    bool is_pair = set->has_cross_rate;
    const curve_t *first = set->curve;
    const curve_t *columns[] = {first, &set->cross_size, first + 1};
    double mu = first->mutation_rate;
    fprintf(out, "time_index\tleft_time_boundary\tright_time_boundary\t%s\n",
            is_pair ? "lambda_00\tlambda_01\tlambda_11" : "lambda");
    for (size_t k = 0; k < first->count; k++) {
        double end_gen = k + 1 < first->count ? curve_get_step_start(first, k + 1) : INFINITY;
        fprintf(out, "%zu\t%.7g\t%.7g", k, mu * curve_get_step_start(first, k), mu * end_gen);
        for (size_t c = 0; c < (is_pair ? 3 : 1); c++)
            fprintf(out, "\t%.7g", 1 / (2 * mu * columns[c]->median[k]));
        fputc('\n', out);
    }
}
