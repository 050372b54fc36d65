#include "demography/calibrate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/dense.h"
#include "base/memory.h"
#include "demography/gp.h"

/* The reference prior is rough enough that whatever another prior could use counts as informed. */
static constexpr double REFERENCE_AMPLITUDE = 1;
static constexpr double REFERENCE_LENGTH = 0.7;
static constexpr double MIN_INFORMATION = 0.02; /* in a direction of prior variance 1 */
static constexpr double MIN_SHRINKAGE = 0.2;    /* of each κ, toward their median */

static constexpr double MIN_TYPICAL = 0.6; /* below it, the blocks must be copies of one another */

/* Of the ripple in discount_ripples(): in ln N_e, and in epochs. */
static constexpr double RIPPLE_SD = 0.3;
static constexpr double RIPPLE_PERIOD = 2.0 * BASE_EPOCHS / STATES;
static constexpr double RIPPLE_LENGTH = 3;

typedef struct {
    const parameter_layout_t *layout;
    double prior[MAX_EPOCHS * MAX_EPOCHS];
    parameter_matrix_t direction; /* [rank][parameters] */
    parameter_matrix_t square, product;
    double value[MAX_PARAMETERS];
    size_t rank;
} calibration_scratch_t;

/* square = rows matrix rowsᵀ */
static void project_matrix(calibration_scratch_t *work, size_t count, size_t width,
                           const double *rows, const void *matrix)
{
    dense_product(DENSE_AB, count, width, width, rows, matrix, work->product);
    dense_product(DENSE_A_BT, count, count, width, work->product, rows, work->square);
}

/* Replaces `rows` by their combinations in `square`. */
static void combine_rows(calibration_scratch_t *work, size_t count, size_t old_count, size_t width,
                         double *rows)
{
    dense_product(DENSE_AB, count, width, old_count, work->square, rows, work->product);
    memcpy(rows, work->product, count * width * sizeof *rows);
}

/* Rows v with v H vᵀ = 1, spanning what the data inform. */
static bool find_informed_directions(calibration_scratch_t *work, const expansion_t *expansion)
{
    const size_t epoch_count = work->layout->group[PARAMETER_LN_SIZE].count;
    const size_t parameter_count = work->layout->count;
    memcpy(work->square, work->prior, epoch_count * epoch_count * sizeof *work->prior);
    if (!dense_cholesky(epoch_count, work->square))
        return false;
    for (size_t i = 0; i < epoch_count; i++)
        for (size_t k = 0; k < epoch_count; k++)
            work->direction[i * parameter_count + k] = work->square[k * epoch_count + i];
    for (size_t k = epoch_count; k < parameter_count; k++)
        work->direction[k * parameter_count + k] = work->layout->prior_sd[k];
    project_matrix(work, parameter_count, parameter_count, work->direction, expansion->information);
    if (!dense_eigen(parameter_count, work->square, work->value))
        return false;
    for (; work->rank < epoch_count && work->value[work->rank] > MIN_INFORMATION; work->rank++)
        dense_scale(parameter_count, 1 / sqrt(work->value[work->rank]),
                    work->square + work->rank * parameter_count);
    combine_rows(work, work->rank, parameter_count, parameter_count, work->direction);
    return work->rank > 0;
}

/* Turns and scales the rows so that each has a score of variance 1. */
static bool equalize_score_covariance(calibration_scratch_t *work, const expansion_t *expansion)
{
    size_t rank = work->rank;
    project_matrix(work, rank, work->layout->count, work->direction, expansion->score_covariance);
    if (!dense_eigen(rank, work->square, work->value))
        return false;
    /* Few blocks scatter the κ about, and pull their median down: then trust the model more. */
    double inflation = (double)rank / (double)(rank + expansion->block_count);
    double typical = fmax(work->value[rank / 2], fmin(1, fmax(3 * inflation, MIN_TYPICAL)));
    double shrinkage = fmax(MIN_SHRINKAGE, inflation);
    for (size_t i = 0; i < rank; i++) {
        double kappa = (1 - shrinkage) * work->value[i] + shrinkage * typical;
        dense_scale(rank, 1 / sqrt(kappa), work->square + i * rank);
    }
    combine_rows(work, rank, rank, work->layout->count, work->direction);
    return true;
}

/* With b the column of a nuisance parameter times its prior sd, that prior widens the noise to
 * I + b bᵀ, which I - c b bᵀ whitens. */
static void marginalize_nuisance(gaussian_likelihood_t *summary, calibration_scratch_t *work,
                                 const expansion_t *expansion)
{
    const parameter_layout_t *layout = work->layout;
    size_t rank = summary->rank = work->rank, epoch_count = summary->grid.epoch_count;
    size_t count = layout->count;
    double *rows = work->product, column[MAX_EPOCHS], projection[MAX_PARAMETERS];
    dense_product(DENSE_AB, rank, count, count, work->direction, expansion->information, rows);
    for (size_t i = 0; i < rank; i++) {
        summary->target[i] = dense_dot(count, work->direction + i * count, expansion->gradient) +
                             dense_dot(count, rows + i * count, expansion->parameter);
        for (size_t k = epoch_count; k < count; k++)
            summary->target[i] -= rows[i * count + k] * layout->prior_mean[k];
    }
    for (size_t k = epoch_count; k < count; k++) {
        for (size_t i = 0; i < rank; i++)
            column[i] = rows[i * count + k] * layout->prior_sd[k];
        double root = sqrt(1 + dense_dot(rank, column, column)), c = 1 / (root * (root + 1));
        dense_add(rank, -c * dense_dot(rank, column, summary->target), column, summary->target);
        dense_apply_transposed(rank, count, rows, column, projection);
        for (size_t i = 0; i < rank; i++)
            dense_add(count, -c * column[i], projection, rows + i * count);
    }
    for (size_t i = 0; i < rank; i++)
        memcpy(summary->basis + i * epoch_count, rows + i * count, epoch_count * sizeof *rows);
}

static bool widen_noise(gaussian_likelihood_t *summary, calibration_scratch_t *work,
                        const double *covariance)
{
    size_t rank = summary->rank, epoch_count = summary->grid.epoch_count;
    project_matrix(work, rank, epoch_count, summary->basis, covariance);
    for (size_t i = 0; i < rank; i++)
        work->square[i * rank + i] += 1;
    if (!dense_cholesky(rank, work->square))
        return false;
    dense_whiten(rank, epoch_count, work->square, summary->basis);
    dense_whiten(rank, 1, work->square, summary->target);
    return true;
}

/* The chain lumps epochs into states, and makes up for that by a ripple from one state to the next.
 * It gains little a site, but a gigabase of data would take it for real. So the noise is widened by
 * a ripple of that period, of unknown phase, which fades within a few epochs. */
static bool discount_ripples(gaussian_likelihood_t *summary, calibration_scratch_t *work)
{
    const size_t epoch_count = summary->grid.epoch_count;
    double at_lag[MAX_EPOCHS], ripple[MAX_EPOCHS * MAX_EPOCHS];
    for (int lag = 0; lag < (int)epoch_count; lag++)
        at_lag[lag] = RIPPLE_SD * RIPPLE_SD * cos(2 * M_PI * lag / RIPPLE_PERIOD) *
                      exp(-pow(lag / RIPPLE_LENGTH, 2) / 2);
    gp_fill_stationary(epoch_count, at_lag, ripple);
    return widen_noise(summary, work, ripple);
}

double compute_ripple_power(double frequency)
{
    double z = (frequency - 2 * M_PI / RIPPLE_PERIOD) * RIPPLE_LENGTH;
    return RIPPLE_SD * RIPPLE_SD * RIPPLE_LENGTH * exp(-z * z / 2) / sqrt(2 * M_PI);
}

static bool order_by_information(gaussian_likelihood_t *summary, calibration_scratch_t *work)
{
    const size_t epoch_count = summary->grid.epoch_count;
    size_t rank = summary->rank;
    project_matrix(work, rank, epoch_count, summary->basis, work->prior);
    if (!dense_eigen(rank, work->square, work->value))
        return false;
    combine_rows(work, rank, rank, epoch_count, summary->basis);
    combine_rows(work, rank, rank, 1, summary->target);
    return isfinite(dense_dot(rank, summary->target, summary->target));
}

status_t calibrate(gaussian_likelihood_t *summary, const expansion_t *expansion, const grid_t *grid,
                   const parameter_layout_t *layout, error_info_t *error)
{
    calibration_scratch_t *work = calloc(1, sizeof *work);
    if (work == nullptr)
        return set_memory_error(error);
    work->layout = layout;
    *summary = (gaussian_likelihood_t){.grid = *grid};
    memcpy(summary->centre, expansion->parameter, grid->epoch_count * sizeof *summary->centre);
    gp_fill_covariance(grid, GP_MATERN, REFERENCE_AMPLITUDE, REFERENCE_LENGTH, work->prior);
    bool is_valid =
        find_informed_directions(work, expansion) && equalize_score_covariance(work, expansion);
    if (is_valid)
        marginalize_nuisance(summary, work, expansion);
    is_valid = is_valid && discount_ripples(summary, work) && order_by_information(summary, work);
    free(work);
    return is_valid ? STATUS_OK
                    : set_error(error, ERR_INTERNAL, "the likelihood could not be calibrated");
}

status_t add_history_error(gaussian_likelihood_t *summary, const double *covariance,
                           error_info_t *error)
{
    calibration_scratch_t *work = calloc(1, sizeof *work);
    if (work == nullptr)
        return set_memory_error(error);
    gp_fill_covariance(&summary->grid, GP_MATERN, REFERENCE_AMPLITUDE, REFERENCE_LENGTH,
                       work->prior);
    bool is_valid = widen_noise(summary, work, covariance) && order_by_information(summary, work);
    free(work);
    return is_valid ? STATUS_OK : set_error(error, ERR_INTERNAL, "the model's error is not finite");
}

/* Those at which the data pin down a moderately smooth curve to within a factor of two. */
void compute_informative_range(const gaussian_likelihood_t *summary, double *from_gen,
                               double *to_gen)
{
    const size_t epoch_count = summary->grid.epoch_count;
    static constexpr double AMPLITUDE = 1;
    static constexpr double LENGTH = 1.6;
    static constexpr double MAX_SD = 0.35;
    const grid_t *grid = &summary->grid;
    double prior[MAX_EPOCHS * MAX_EPOCHS], mean[MAX_EPOCHS], sd[MAX_EPOCHS];
    gp_fill_covariance(grid, GP_MATERN, AMPLITUDE, LENGTH, prior);
    gp_condition(summary, prior, mean, sd);
    size_t best = 0;
    for (size_t k = 0; k < epoch_count; k++)
        best = sd[k] < sd[best] ? k : best;
    size_t first = best, last = best;
    for (size_t k = 0; k < epoch_count; k++) {
        if (sd[k] < MAX_SD) {
            first = min_size(first, k);
            last = max_size(last, k);
        }
    }
    *from_gen = grid->middle[first] * grid->unit_gen;
    *to_gen = grid->middle[last] * grid->unit_gen;
}

/* Each row is weighted by the fraction of the reference prior's variance that it removes: in weak
 * rows the residual reflects the noise of the simulated information. */
double compute_misfit(const gaussian_likelihood_t *summary)
{
    size_t epoch_count = summary->grid.epoch_count;
    double prior[MAX_EPOCHS * MAX_EPOCHS], product[MAX_EPOCHS], sum = 0, weight_sum = 0;
    gp_fill_covariance(&summary->grid, GP_MATERN, REFERENCE_AMPLITUDE, REFERENCE_LENGTH, prior);
    for (size_t i = 0; i < summary->rank; i++) {
        const double *row = summary->basis + i * epoch_count;
        dense_apply(epoch_count, epoch_count, prior, row, product);
        double weight = 1 - 1 / (1 + dense_dot(epoch_count, row, product));
        sum += weight * pow(dense_dot(epoch_count, row, summary->centre) - summary->target[i], 2);
        weight_sum += weight;
    }
    return weight_sum > 0 ? sum / weight_sum : 0;
}

/* Scaling the rows changes their weights in the misfit, hence the fixed-point iteration. */
void inflate_covariance(gaussian_likelihood_t *summary)
{
    static constexpr int MAX_ITERATIONS = 30;
    static constexpr double TOLERANCE = 1e-12;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        double scale = 1 / sqrt(compute_misfit(summary));
        if (iteration == 0 ? scale >= 1 : fabs(scale - 1) < TOLERANCE)
            return;
        dense_scale(summary->rank * summary->grid.epoch_count, scale, summary->basis);
        dense_scale(summary->rank, scale, summary->target);
    }
}
