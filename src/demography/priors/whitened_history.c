#include "demography/priors/whitened_history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/dense.h"
#include "demography/priors/history_prior.h"

static constexpr int MAX_ITERATIONS = 30;
static constexpr double MOVE_TOLERANCE = 1e-10;

/* x, and tangent[i][k] = ∂x_k/∂z_i. */
static void evaluate(const whitened_history_t *self, const double *z, double *x, double *tangent)
{
    const size_t epoch_count = self->summary.grid.epoch_count;
    const double *factor = self->factor;
    double theta[MAX_EPOCHS], jacobian[MAX_EPOCHS * MAX_EPOCHS];
    dense_apply_transposed(epoch_count, epoch_count, factor, z, theta);
    if (self->form->curve == nullptr) {
        memcpy(x, theta, epoch_count * sizeof *theta);
        memcpy(tangent, factor, epoch_count * epoch_count * sizeof *self->factor);
        return;
    }
    self->form->curve(&self->summary.grid, theta, x, jacobian);
    dense_product(DENSE_A_BT, epoch_count, epoch_count, epoch_count, factor, jacobian, tangent);
}

typedef struct {
    gaussian_t prior;
    coefficients_t posterior;
} workspace_t;

/* Gauss-Newton steps, of which a linear form needs one. */
static status_t find_start(whitened_history_t *self, const posterior_t *posterior,
                           workspace_t *work, error_info_t *error)
{
    const size_t epoch_count = posterior->grid.epoch_count;
    gaussian_t *prior = &work->prior;
    TRY(gaussian_from_covariance(prior, epoch_count, posterior->prior, error));
    memcpy(self->factor, prior->factor, epoch_count * epoch_count * sizeof *self->factor);
    double moved = INFINITY;
    for (int i = 0; i < MAX_ITERATIONS && moved > MOVE_TOLERANCE; i++) {
        double before[MAX_EPOCHS], linear[MAX_EPOCHS];
        TRY(gaussian_condition(prior, &self->summary, &work->posterior, error));
        memcpy(before, self->start, sizeof before);
        gaussian_draw_coefficients(prior, &work->posterior, nullptr, self->start);
        dense_add(epoch_count, -1, self->start, before);
        moved = dense_dot(epoch_count, before, before);

        evaluate(self, self->start, prior->mean, prior->factor);
        dense_apply_transposed(epoch_count, epoch_count, prior->factor, self->start, linear);
        dense_add(epoch_count, -1, linear, prior->mean);
    }
    return STATUS_OK;
}

status_t whitened_history_init(whitened_history_t *self, const posterior_t *posterior,
                               const gaussian_likelihood_t *summary, error_info_t *error)
{
    const history_prior_t *form = history_prior_find(posterior->form);
    *self =
        (whitened_history_t){.form = form, .summary = *summary, .knots = form->curve != nullptr};
    workspace_t *work = malloc(sizeof *work);
    if (work == nullptr)
        return set_memory_error(error);
    status_t status = find_start(self, posterior, work, error);
    free(work);
    return status;
}

void whitened_history_evaluate(const whitened_history_t *self, const double *z, double *x)
{
    double tangent[MAX_EPOCHS * MAX_EPOCHS];
    evaluate(self, z, x, tangent);
}

double whitened_history_compute_objective(const whitened_history_t *self, const double *z,
                                          const double *outside, double *gradient)
{
    const size_t epoch_count = self->summary.grid.epoch_count;
    const gaussian_likelihood_t *summary = &self->summary;
    const double *basis = summary->basis;
    double x[MAX_EPOCHS], tangent[MAX_EPOCHS * MAX_EPOCHS], residual[MAX_EPOCHS], by_x[MAX_EPOCHS];
    evaluate(self, z, x, tangent);
    dense_apply(summary->rank, epoch_count, basis, x, residual);
    for (size_t i = 0; i < summary->rank; i++)
        residual[i] = summary->target[i] - residual[i];
    dense_apply_transposed(summary->rank, epoch_count, basis, residual, by_x);
    if (outside != nullptr)
        dense_add(epoch_count, 1, outside, by_x);
    dense_apply(epoch_count, epoch_count, tangent, by_x, gradient);
    dense_add(epoch_count, -1, z, gradient);
    return -(dense_dot(summary->rank, residual, residual) + dense_dot(epoch_count, z, z)) / 2;
}
