#include "demography/sample_ages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/dense.h"
#include "base/memory.h"
#include "demography/gp.h"

/* The correlation of two age classes' errors, which share the older part of their genealogies. That
 * of two disjoint pairs' coalescence times is 2/9. */
static constexpr double CLASS_CORRELATION = 0.25;

/* The rough prior under which the combined rows are made orthogonal and ordered. */
static constexpr double ORDERING_AMPLITUDE = 1;
static constexpr double ORDERING_LENGTH = 0.7;
static constexpr double MIN_INFORMATION = 1e-3; /* in a direction of prior variance 1 */

typedef struct {
    double precision[MAX_EPOCHS * MAX_EPOCHS], score[MAX_EPOCHS]; /* Σ BᵀB and Σ Bᵀ target */
    double prior[MAX_EPOCHS * MAX_EPOCHS];
    double first[MAX_EPOCHS * MAX_EPOCHS], second[MAX_EPOCHS * MAX_EPOCHS];
} combination_t;

/* The fraction of epoch `k` of `source`, moved back by `age_gen`, that each epoch of `grid` covers.
 * The last epoch, which has no end, is taken to be as long as its start. */
static void compute_overlaps(const grid_t *grid, const grid_t *source, size_t k, double age_gen,
                             double *fraction)
{
    double start_gen = source->edge[k] * source->unit_gen;
    double span_gen = k + 1 < source->epoch_count
                          ? source->edge[k + 1] * source->unit_gen - start_gen
                          : start_gen;
    double covered = 0;
    for (size_t j = 0; j < grid->epoch_count; j++) {
        double end_gen = j + 1 < grid->epoch_count ? grid->edge[j + 1] * grid->unit_gen : INFINITY;
        double cumulative = fmin(fmax((end_gen - age_gen - start_gen) / span_gen, 0), 1);
        fraction[j] = cumulative - covered;
        covered = cumulative;
    }
}

void sample_ages_shift_history(const grid_t *grid, const double *x, double age_gen, double *shifted)
{
    for (size_t k = 0; k < grid->epoch_count; k++) {
        double fraction[MAX_EPOCHS];
        compute_overlaps(grid, grid, k, age_gen, fraction);
        shifted[k] = dense_dot(grid->epoch_count, fraction, x);
    }
}

static void add_part(combination_t *self, const grid_t *grid, dated_likelihood_t part,
                     double weight)
{
    const gaussian_likelihood_t *summary = part.summary;
    size_t count = grid->epoch_count, source_count = summary->grid.epoch_count;
    double *map = self->first, *basis = self->second;
    for (size_t k = 0; k < source_count; k++)
        compute_overlaps(grid, &summary->grid, k, part.age_gen, map + k * count);
    dense_product(DENSE_AB, summary->rank, count, source_count, summary->basis, map, basis);
    double ln_unit_ratio = log(grid->unit_gen / summary->grid.unit_gen);
    for (size_t i = 0; i < summary->rank; i++) {
        const double *row = basis + i * count;
        double target = summary->target[i] - ln_unit_ratio * dense_sum(count, row);
        dense_add(count, weight * target, row, self->score);
        for (size_t j = 0; j < count; j++)
            dense_add(count, weight * row[j], row, self->precision + j * count);
    }
}

/* With the prior L Lᵀ and Lᵀ precision L = V Λ Vᵀ, the rows of Λ^-½ Vᵀ Lᵀ precision factor the
 * precision, and are orthogonal under the prior. */
static bool factor_precision(gaussian_likelihood_t *combined, combination_t *self)
{
    size_t count = combined->grid.epoch_count;
    double eigenvalue[MAX_EPOCHS], whitened_score[MAX_EPOCHS];
    if (!dense_cholesky(count, self->prior))
        return false;
    dense_product(DENSE_AT_B, count, count, count, self->prior, self->precision, self->first);
    dense_product(DENSE_AB, count, count, count, self->first, self->prior, self->second);
    dense_apply_transposed(count, count, self->prior, self->score, whitened_score);
    if (!dense_eigen(count, self->second, eigenvalue))
        return false;
    for (size_t i = 0; i < count && (i == 0 || eigenvalue[i] > MIN_INFORMATION); i++) {
        double *direction = self->second + i * count;
        dense_scale(count, 1 / sqrt(eigenvalue[i]), direction);
        dense_apply_transposed(count, count, self->first, direction, combined->basis + i * count);
        combined->target[combined->rank++] = dense_dot(count, direction, whitened_score);
    }
    return true;
}

status_t sample_ages_combine(gaussian_likelihood_t *combined, const dated_likelihood_t *part,
                             size_t part_count, error_info_t *error)
{
    combination_t *self = calloc(1, sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    const grid_t *grid = &part[0].summary->grid;
    *combined = (gaussian_likelihood_t){.grid = *grid, .observation = part[0].summary->observation};

    /* The information that equally correlated classes add to the first. */
    double older_weight =
        (1 - CLASS_CORRELATION) / (1 + (double)(part_count - 1) * CLASS_CORRELATION);
    for (size_t p = 0; p < part_count; p++)
        add_part(self, grid, part[p], p == 0 ? 1 : older_weight);
    gp_fill_covariance(grid, GP_MATERN, ORDERING_AMPLITUDE, ORDERING_LENGTH, self->prior);
    bool is_finite = factor_precision(combined, self);
    gp_fill_covariance(grid, GP_MATERN, ORDERING_AMPLITUDE, ORDERING_LENGTH, self->prior);
    is_finite =
        is_finite && isfinite(gp_condition(combined, self->prior, combined->centre, self->score));
    free(self);
    return is_finite
               ? STATUS_OK
               : set_error(error, ERR_INTERNAL, "the likelihood of all sample ages is not finite");
}
