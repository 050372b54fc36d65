#include "demography/split/split.h"

#include <string.h>

#include "base/dense.h"
#include "base/memory.h"
#include "base/rng.h"

static constexpr int MAX_SIZE = MAX_SEPARATION_PARAMETERS;
static constexpr int MAX_ROWS = CURVE_COUNT * MAX_EPOCHS;
static constexpr int MAX_STEPS = 40;
static constexpr int MAX_HALVINGS = 10;
static constexpr int DRAW_COUNT = 1000;

static constexpr double TOLERANCE = 0.01;  /* a step's gain in the log-posterior */
static constexpr double TIME_ERROR = 0.04; /* sd in ln t, for the epochs' width and the SMC' */
static constexpr double MIN_CROSS = 0.01;  /* of the own rate: a summary about 0 would be blind */

/* One shape's posterior: normal about z, with precision I + JᵀJ. */
typedef struct {
    double z[MAX_SIZE];
    separation_t at;
    double cost; /* half the squares of z and of the residual */
    double residual[MAX_ROWS];
    double jacobian[MAX_ROWS * MAX_SIZE];
    double factor[MAX_ROWS * MAX_ROWS]; /* of I + J Jᵀ, which is the smaller matrix */
} laplace_t;

struct split_fit {
    separation_model_t model;
    laplace_t laplace[SHAPE_COUNT];
    double weight[SHAPE_COUNT];
    double ln_time; /* the mean over shapes of the half-way time */
};

/* Where the separate fits' relative rate is first under a half, for good. */
static double guess_ln_time(const separation_model_t *model)
{
    size_t best = 0;
    double sum = 0, maximum = 0;
    for (size_t k = 0; k < model->epoch_count; k++) {
        double relative = exp(-model->summary[CURVE_CROSS]->centre[k]) / model->within_rate[k];
        sum += 0.5 - fmin(relative, 1);
        if (sum > maximum) {
            maximum = sum;
            best = k;
        }
    }
    return model->ln_middle[best];
}

status_t split_fit_init(split_fit_t **self, const gaussian_likelihood_t *const summary[CURVE_COUNT],
                        error_info_t *error)
{
    split_fit_t *fit = *self = calloc(1, sizeof **self);
    if (fit == nullptr)
        return set_memory_error(error);
    TRY(separation_model_init(&fit->model, summary, error));
    fit->ln_time = guess_ln_time(&fit->model);
    for (size_t s = 0; s < SHAPE_COUNT; s++)
        fit->laplace[s].z[fit->model.parameter_count - 1] = separation_whiten_time(fit->ln_time);
    return STATUS_OK;
}

static double compute_cost(laplace_t *self, const separation_model_t *model,
                           const separation_shape_t *shape, const double z[MAX_SIZE],
                           double *jacobian)
{
    separation_init(&self->at, model, shape, z);
    separation_compute_residual(&self->at, model, self->residual, jacobian);
    size_t rows = separation_count_rows(model);
    return (dense_dot(model->parameter_count, z, z) +
            dense_dot(rows, self->residual, self->residual)) /
           2;
}

static bool linearize_model(laplace_t *self, const separation_model_t *model,
                            const separation_shape_t *shape)
{
    size_t rows = separation_count_rows(model);
    self->cost = compute_cost(self, model, shape, self->z, self->jacobian);
    dense_product(DENSE_A_BT, rows, rows, model->parameter_count, self->jacobian, self->jacobian,
                  self->factor);
    for (size_t i = 0; i < rows; i++)
        self->factor[i * rows + i] += 1;
    return isfinite(self->cost) && dense_cholesky(rows, self->factor);
}

/* The step that minimises |step - pull|² + |J step - push|². `data_target` is overwritten. */
static void solve_step(const laplace_t *self, const separation_model_t *model,
                       const double prior_target[MAX_SIZE], double *data_target,
                       double step[MAX_SIZE])
{
    size_t rows = separation_count_rows(model);
    double predicted[MAX_ROWS];
    dense_apply(rows, model->parameter_count, self->jacobian, prior_target, predicted);
    dense_add(rows, -1, predicted, data_target);
    dense_solve(rows, 1, self->factor, data_target);
    dense_apply_transposed(rows, model->parameter_count, self->jacobian, data_target, step);
    dense_add(model->parameter_count, 1, prior_target, step);
}

/* One step of Gauss-Newton, halved until it gains; gives the gain. */
static double take_newton_step(laplace_t *self, const separation_model_t *model,
                               const separation_shape_t *shape)
{
    double prior_target[MAX_SIZE], step[MAX_SIZE], trial[MAX_SIZE];
    for (size_t i = 0; i < model->parameter_count; i++)
        prior_target[i] = -self->z[i];
    solve_step(self, model, prior_target, self->residual, step);
    for (int halvings = 0; halvings < MAX_HALVINGS; halvings++) {
        for (size_t i = 0; i < model->parameter_count; i++)
            trial[i] = self->z[i] + ldexp(step[i], -halvings);
        double gain = self->cost - compute_cost(self, model, shape, trial, nullptr);
        if (gain > 0) {
            memcpy(self->z, trial, sizeof trial);
            return gain;
        }
    }
    return 0;
}

/* The log of the shape's prior times its evidence; -∞ if the fit fails. */
static double fit_shape(laplace_t *self, const separation_model_t *model,
                        const separation_shape_t *shape)
{
    double gain = INFINITY;
    for (size_t steps = 0;; steps++) {
        if (!linearize_model(self, model, shape))
            return -INFINITY;
        if (gain < TOLERANCE || steps == MAX_STEPS)
            break;
        gain = take_newton_step(self, model, shape);
    }
    size_t rows = separation_count_rows(model);
    double ln_weight = log(shape->prior) - self->cost;
    for (size_t i = 0; i < rows; i++)
        ln_weight -= log(self->factor[i * rows + i]);
    return ln_weight;
}

static status_t compute_shape_weights(split_fit_t *self, error_info_t *error)
{
    double best = -INFINITY, total = 0;
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        self->weight[s] = fit_shape(&self->laplace[s], &self->model, &separation_shapes[s]);
        best = fmax(best, self->weight[s]);
    }
    if (!isfinite(best))
        return set_error(error, ERR_INTERNAL, "the likelihood of the split is not finite");
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        self->weight[s] = exp(self->weight[s] - best);
        total += self->weight[s];
    }
    dense_scale(SHAPE_COUNT, 1 / total, self->weight);
    return STATUS_OK;
}

status_t split_fit_update(split_fit_t *self, double *cross_x, double *ln_time_change,
                          error_info_t *error)
{
    const size_t epoch_count = self->model.epoch_count;
    TRY(compute_shape_weights(self, error));
    double rate[MAX_EPOCHS] = {}, ln_time = 0;
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        if (self->weight[s] == 0)
            continue;
        const separation_t *at = &self->laplace[s].at;
        for (size_t k = 0; k < epoch_count; k++)
            rate[k] += self->weight[s] * separation_compute_cross_rate(at, k);
        ln_time += self->weight[s] *
                   fmax(separation_find_half_time(at, &self->model), self->model.ln_middle[0]);
    }
    for (size_t k = 0; k < epoch_count; k++)
        cross_x[k] = -log(fmax(rate[k], MIN_CROSS * self->model.within_rate[k]));
    *ln_time_change = fabs(ln_time - self->ln_time);
    self->ln_time = ln_time;
    return STATUS_OK;
}

/* Solving for noise in place of the data gives a draw with the posterior's covariance. */
static void draw_separation(separation_t *out, const split_fit_t *self, rng_t *rng)
{
    const separation_model_t *model = &self->model;
    size_t shape = rng_choose(rng, self->weight, SHAPE_COUNT),
           rows = separation_count_rows(&self->model);
    double prior_target[MAX_SIZE], data_target[MAX_ROWS], z[MAX_SIZE];
    for (size_t i = 0; i < model->parameter_count; i++)
        prior_target[i] = rng_normal(rng);
    for (size_t i = 0; i < rows; i++)
        data_target[i] = rng_normal(rng);
    solve_step(&self->laplace[shape], model, prior_target, data_target, z);
    dense_add(model->parameter_count, 1, self->laplace[shape].z, z);
    z[model->parameter_count - 1] +=
        separation_whiten_time(TIME_ERROR * rng_normal(rng)) - separation_whiten_time(0);
    separation_init(out, &self->model, &separation_shapes[shape], z);
}

status_t split_fit_describe(const split_fit_t *self, uint64_t seed, split_t *split,
                            error_info_t *error)
{
    const size_t epoch_count = self->model.epoch_count;
    double (*relative)[DRAW_COUNT] = malloc(epoch_count * sizeof *relative), time_gen[DRAW_COUNT];
    if (relative == nullptr)
        return set_memory_error(error);
    size_t split_count = 0;
    rng_t rng = rng_stream(seed, 0);
    for (size_t i = 0; i < DRAW_COUNT; i++) {
        separation_t separation;
        draw_separation(&separation, self, &rng);
        for (size_t k = 0; k < epoch_count; k++)
            relative[k][i] = separation_compute_relative_rate(&separation, k);
        time_gen[split_count] = exp(separation_find_half_time(&separation, &self->model)) *
                                self->model.summary[CURVE_CROSS]->grid.unit_gen;
        split_count += !isnan(time_gen[split_count]);
    }
    *split = (split_t){.probability = (double)split_count / DRAW_COUNT};
    for (size_t k = 0; k < epoch_count; k++)
        split->relative_rate[k] = stats_interval(relative[k], DRAW_COUNT);
    if (split_count > 0)
        split->time_gen = stats_interval(time_gen, split_count);
    for (size_t s = SHAPE_CLEAN + 1; s < SHAPE_COUNT; s++)
        split->gene_flow_probability = fmin(split->gene_flow_probability + self->weight[s], 1);
    free(relative);
    return STATUS_OK;
}

void split_fit_free(split_fit_t *self)
{
    free(self);
}
