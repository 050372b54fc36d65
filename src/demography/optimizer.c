#include "demography/optimizer.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"

static constexpr int MAX_STEPS = 30;
static constexpr int MAX_HALVINGS = 5;
static constexpr int MAX_INNER_STEPS = 8;
static constexpr int MAX_DAMPING_ATTEMPTS = 7;
static constexpr int SETTLING_STEPS =
    6; /* the weight and the prior adapt for no longer than this */

static constexpr double MAX_MOVE = 1; /* of any parameter in one step */
static constexpr double MIN_TRUST_RADIUS = 0.2;
static constexpr double MAX_MAGNITUDE = 9; /* from the prior mean, for single precision */
static constexpr double SETTLED_DECREMENT =
    8; /* below it the weight and the prior stay as they are */
static constexpr double GOOD_DECREMENT = 2;
static constexpr double ROUNDING_PER_SITE =
    2e-7; /* of the log-likelihood, from the scan's floats */

/* The point that a step starts from. */
typedef struct {
    double gradient[MAX_PARAMETERS]; /* of the pairs, unweighted */
    double ln_likelihood;
    elbo_terms_t terms; /* with the pairs' at 0 */
} origin_t;

/* A step taken, and the fall in the pairs' gradient along it. */
typedef struct {
    double move[MAX_PARAMETERS], gradient_decrease[MAX_PARAMETERS];
} secant_t;

static double sum_terms(elbo_terms_t terms)
{
    double sum = terms.pairs;
    for (size_t t = 0; t < MAX_TERMS; t++)
        sum += terms.listed[t];
    return sum + terms.prior;
}

static status_t set_curvature_error(error_info_t *error)
{
    return set_error(error, ERR_INTERNAL, "the curvature of the ELBO is not positive");
}

static bool invert_matrix(size_t parameter_count, parameter_matrix_t matrix,
                          parameter_matrix_t inverse)
{
    if (!dense_cholesky(parameter_count, matrix))
        return false;
    memset(inverse, 0, parameter_count * parameter_count * sizeof *inverse);
    for (size_t k = 0; k < parameter_count; k++)
        inverse[k * parameter_count + k] = 1;
    dense_solve(parameter_count, parameter_count, matrix, inverse);
    return true;
}

static status_t update_summary(optimizer_t *self, error_info_t *error)
{
    TRY(composite_expand(self->composite, &self->expansion, error));
    return calibrate(&self->summary, &self->expansion, self->composite->setting.grid,
                     self->composite->setting.layout, error);
}

/* Of q, about the last expansion. Also sets `variance`. */
static status_t compute_covariance(optimizer_t *self, parameter_matrix_t covariance,
                                   error_info_t *error)
{
    size_t count = self->composite->setting.layout->count;
    parameter_matrix_t precision;
    memcpy(precision, self->prior_precision, count * count * sizeof *precision);
    dense_add(count * count, 1, self->expansion.information, precision);
    if (!invert_matrix(count, precision, covariance))
        return set_curvature_error(error);
    for (size_t k = 0; k < count; k++)
        self->variance[k] = covariance[k * count + k];
    return STATUS_OK;
}

/* The prior for the next steps is the components' covariances averaged by their evidence. */
static status_t adapt_prior_and_weight(optimizer_t *self, error_info_t *error)
{
    const size_t epoch_count = self->composite->setting.grid->epoch_count;
    const size_t parameter_count = self->composite->setting.layout->count;
    TRY(update_summary(self, error));
    TRY(gp_compute_posterior(&self->mixture, &self->summary, self->kernel, error));
    const parameter_layout_t *layout = self->composite->setting.layout;
    parameter_matrix_t matrix = {}, covariance;
    for (size_t k = epoch_count; k < parameter_count; k++)
        matrix[k * parameter_count + k] = layout->prior_sd[k] * layout->prior_sd[k];
    for (size_t c = 0; c < GP_COMPONENTS; c++) {
        double component[MAX_EPOCHS * MAX_EPOCHS];
        gp_fill_component_covariance(&self->summary.grid, self->kernel, c, component);
        for (size_t k = 0; k < epoch_count; k++)
            dense_add(epoch_count, self->mixture.weight[c], component + k * epoch_count,
                      matrix + k * parameter_count);
    }
    if (!invert_matrix(parameter_count, matrix, self->prior_precision))
        return set_curvature_error(error);
    TRY(compute_covariance(self, covariance, error));
    composite_update_weight(self->composite, covariance);
    return STATUS_OK;
}

/* The ELBO after a move, with the pairs' term as a quadratic. The listed terms are cheap enough
 * to take exactly. */
typedef struct {
    elbo_terms_t terms;
    term_rows_t rows;
    double gradient[MAX_PARAMETERS];
} model_t;

static void evaluate_model(model_t *model, const optimizer_t *self, const origin_t *origin,
                           const double *move)
{
    const size_t parameter_count = self->composite->setting.layout->count;

    double weight = self->composite->pair_weight;
    double at[MAX_PARAMETERS], hessian_product[MAX_PARAMETERS], prior_gradient[MAX_PARAMETERS];
    for (size_t k = 0; k < parameter_count; k++)
        at[k] = self->parameter[k] + move[k];
    composite_evaluate_terms(self->composite, at, &model->rows);
    dense_add(parameter_count, -1, self->composite->setting.layout->prior_mean, at);
    dense_apply(parameter_count, parameter_count, self->curvature, move, hessian_product);
    dense_apply(parameter_count, parameter_count, self->prior_precision, at, prior_gradient);
    model->terms = (elbo_terms_t){
        .pairs = weight * (dense_dot(parameter_count, origin->gradient, move) -
                           dense_dot(parameter_count, hessian_product, move) / 2),
        .prior = -dense_dot(parameter_count, at, prior_gradient) / 2,
    };
    memcpy(model->terms.listed, model->rows.ln_likelihood,
           self->composite->term_count * sizeof(double));
    dense_apply_transposed(model->rows.row_count, parameter_count, model->rows.slope,
                           model->rows.residual, model->gradient);
    for (size_t k = 0; k < parameter_count; k++)
        model->gradient[k] +=
            weight * (origin->gradient[k] - hessian_product[k]) - prior_gradient[k];
}

/* The largest fraction of `newton`, up to all of it, that keeps a move within bounds. */
static double compute_allowed_fraction(const optimizer_t *self, const double *move,
                                       const double *newton)
{
    double fraction = 1;
    for (size_t k = 0; k < self->composite->setting.layout->count; k++) {
        double sign = copysign(1, newton[k]);
        double deviation = self->parameter[k] - self->composite->setting.layout->prior_mean[k];
        double headroom =
            fmin(self->trust_radius, MAX_MAGNITUDE - sign * deviation) - sign * move[k];
        if (fraction * fabs(newton[k]) > headroom)
            fraction = fmax(headroom, 0) / fabs(newton[k]);
    }
    return fraction;
}

/* The Newton step from `move`, kept within bounds; true if it needed no restraint. Stiffening the
 * prior's curvature holds back the epochs that the data say little of, and lets the others go. */
static bool compute_bounded_step(const optimizer_t *self, const model_t *model, const double *move,
                                 double *newton)
{
    const size_t parameter_count = self->composite->setting.layout->count;
    const double *slope = model->rows.slope;
    parameter_matrix_t likelihood, matrix;
    double fraction = 0;
    dense_product(DENSE_AT_B, parameter_count, parameter_count, model->rows.row_count, slope, slope,
                  likelihood);
    dense_add(parameter_count * parameter_count, self->composite->pair_weight, self->curvature,
              likelihood);
    int attempt_count = 0;
    for (; attempt_count < MAX_DAMPING_ATTEMPTS && fraction < 1; attempt_count++) {
        memcpy(matrix, likelihood, parameter_count * parameter_count * sizeof *matrix);
        dense_add(parameter_count * parameter_count, pow(3, attempt_count), self->prior_precision,
                  matrix);
        memset(newton, 0, parameter_count * sizeof *newton);
        if (!dense_cholesky(parameter_count, matrix))
            continue;
        memcpy(newton, model->gradient, parameter_count * sizeof *newton);
        dense_solve(parameter_count, 1, matrix, newton);
        fraction = compute_allowed_fraction(self, move, newton);
    }
    dense_scale(parameter_count, fraction, newton);
    return attempt_count == 1;
}

/* The move that maximises the model. Returns the Newton decrement: twice the gain it expects. */
static double propose_move(const optimizer_t *self, origin_t *origin, double *move)
{
    double newton[MAX_PARAMETERS], trial[MAX_PARAMETERS];
    model_t best, next;
    memset(move, 0, sizeof trial);
    evaluate_model(&best, self, origin, move);
    origin->terms = best.terms;
    for (int inner = 0; inner < MAX_INNER_STEPS; inner++) {
        bool unbounded = compute_bounded_step(self, &best, move, newton);
        double gain = 0;
        for (int halving = 0; halving <= MAX_HALVINGS && !(gain > 0); halving++) {
            memcpy(trial, move, sizeof trial);
            dense_add(self->composite->setting.layout->count, ldexp(1, -halving), newton, trial);
            evaluate_model(&next, self, origin, trial);
            gain = sum_terms(next.terms) - sum_terms(best.terms);
        }
        if (!(gain > 0))
            break;
        memcpy(move, trial, sizeof trial);
        best = next;
        if (!unbounded || gain < 0.01 || best.rows.row_count == 0)
            break;
    }
    return 2 * (sum_terms(best.terms) - sum_terms(origin->terms));
}

/* The BFGS update, damped as Powell does. The simulated information is noisy, and real data have
 * another curvature than the model: the change in the gradient shows by how much. */
static void correct_curvature(optimizer_t *self, secant_t secant)
{
    const size_t parameter_count = self->composite->setting.layout->count;
    double hessian_product[MAX_PARAMETERS], *move = secant.move, *change = secant.gradient_decrease;
    dense_apply(parameter_count, parameter_count, self->curvature, move, hessian_product);
    double expected = dense_dot(parameter_count, hessian_product, move),
           observed = dense_dot(parameter_count, change, move);
    if (!(expected > 1e-3))
        return;
    if (observed < expected / 5) {
        double fraction = 0.8 * expected / (expected - observed);
        dense_scale(parameter_count, fraction, change);
        dense_add(parameter_count, 1 - fraction, hessian_product, change);
        observed = expected / 5;
    }
    for (size_t j = 0; j < parameter_count; j++)
        for (size_t k = 0; k < parameter_count; k++)
            self->curvature[j * parameter_count + k] +=
                change[j] * change[k] / observed -
                hessian_product[j] * hessian_product[k] / expected;
}

static void emit_trace(const optimizer_t *self)
{
    const size_t epoch_count = self->composite->setting.grid->epoch_count;
    const grid_t *grid = self->composite->setting.grid;
    history_t history = grid_make_history(grid, self->parameter);
    double generations[MAX_EPOCHS];
    for (size_t k = 0; k < epoch_count; k++)
        generations[k] = grid->middle[k] * grid->unit_gen;
    trace_point_t point = {
        .stage = self->stage,
        .step = self->step,
        .elbo = sum_terms(self->gained),
        .term_count = 1,
        .term = {{"pairs", self->gained.pairs}},
        .curve_points = epoch_count,
        .curve_gen = generations,
        .curve_size = history.size,
    };
    for (size_t t = 0; t < self->composite->term_count; t++)
        point.term[point.term_count++] =
            (trace_term_t){self->composite->term[t].name, self->gained.listed[t]};
    point.term[point.term_count++] = (trace_term_t){"prior", self->gained.prior};
    monitor_trace(self->monitor, &point);
}

/* A step that gains far less than the model predicted shortens the next ones. */
static double update_trust_radius(const optimizer_t *self, const double *move, double gain,
                                  double predicted_gain)
{
    double max_move = 0;
    for (size_t k = 0; k < self->composite->setting.layout->count; k++)
        max_move = fmax(max_move, fabs(move[k]));
    if (!(gain > predicted_gain / 4))
        return fmax(max_move / 2, MIN_TRUST_RADIUS);
    return gain > 0.75 * predicted_gain ? fmin(2 * self->trust_radius, MAX_MOVE)
                                        : self->trust_radius;
}

static double compute_rounding_error(const composite_t *composite)
{
    return ROUNDING_PER_SITE * composite->pairs.length * composite->pair_weight;
}

/* Halves the move until the ELBO itself gains. If none does, returns to the origin. */
static status_t take_step(optimizer_t *self, const origin_t *origin, double *move, bool *moved,
                          error_info_t *error)
{
    const size_t parameter_count = self->composite->setting.layout->count;
    composite_t *composite = self->composite;
    double rounding = compute_rounding_error(composite);
    for (int halving = 0; halving <= MAX_HALVINGS; halving++) {
        double at[MAX_PARAMETERS];
        for (size_t k = 0; k < parameter_count; k++)
            at[k] = self->parameter[k] + move[k];
        TRY(monitor_progress(self->monitor, self->stage, self->done, error));
        TRY(composite_score(composite, at, error));
        model_t model;
        evaluate_model(&model, self, origin, move);
        elbo_terms_t gain = model.terms;
        double predicted_gain = sum_terms(gain) - sum_terms(origin->terms);
        gain.pairs =
            composite->pair_weight * (composite->pairs.ln_likelihood - origin->ln_likelihood);
        dense_add(MAX_TERMS, -1, origin->terms.listed, gain.listed);
        gain.prior -= origin->terms.prior;
        double gradient_norm_squared =
            dense_dot(parameter_count, composite->pairs.gradient, composite->pairs.gradient);
        *moved = sum_terms(gain) > -rounding && isfinite(sum_terms(gain)) &&
                 isfinite(gradient_norm_squared);
        self->trust_radius =
            update_trust_radius(self, move, sum_terms(gain) + rounding, predicted_gain);
        if (*moved) {
            memcpy(self->parameter, at, parameter_count * sizeof *at);
            self->gained.pairs += gain.pairs;
            dense_add(MAX_TERMS, 1, gain.listed, self->gained.listed);
            self->gained.prior += gain.prior;
            self->step++;
            emit_trace(self);
            return STATUS_OK;
        }
        dense_scale(parameter_count, 0.5, move);
    }
    return composite_score(composite, self->parameter, error);
}

status_t optimizer_maximize_elbo(optimizer_t *self, double tolerance, bool *converged,
                                 error_info_t *error)
{
    composite_t *composite = self->composite;
    TRY(monitor_progress(self->monitor, self->stage, self->done, error));
    TRY(composite_score(composite, self->parameter, error));
    if (self->step == 0 && self->done == 0)
        emit_trace(self);
    secant_t secant[MAX_STEPS];
    size_t first_valid = 0, simulations = 0;
    double decrement = INFINITY;
    self->trust_radius = MAX_MOVE;
    bool moved = true;
    size_t step_limit = self->step_limit > 0 ? min_size(self->step_limit, MAX_STEPS) : MAX_STEPS;
    for (size_t step = 0; step < step_limit && moved; step++) {
        self->done += (1 - self->done) * (composite->every == 1 ? 0.3 : 0.05);
        TRY(composite_compute_information(composite, self->curvature, error));
        if (composite->simulations != simulations)
            first_valid = step; /* the earlier steps measured the curvature somewhere else */
        simulations = composite->simulations;
        for (size_t i = first_valid; i < step; i++)
            correct_curvature(self, secant[i]);
        if (step < SETTLING_STEPS && decrement > SETTLED_DECREMENT)
            TRY(adapt_prior_and_weight(self, error));
        origin_t origin = {.ln_likelihood = composite->pairs.ln_likelihood};
        memcpy(origin.gradient, composite->pairs.gradient, sizeof origin.gradient);
        decrement = propose_move(self, &origin, secant[step].move);
        /* The summary takes the last step, so a slow end can be cut, and one lost in rounding. */
        double relaxed_tolerance =
            2 * fmax(step >= SETTLING_STEPS ? tolerance : 0, compute_rounding_error(composite));
        tolerance = fmax(tolerance, fmin(relaxed_tolerance, GOOD_DECREMENT));
        if (decrement < tolerance)
            break;
        TRY(take_step(self, &origin, secant[step].move, &moved, error));
        for (size_t k = 0; k < self->composite->setting.layout->count; k++)
            secant[step].gradient_decrease[k] = origin.gradient[k] - composite->pairs.gradient[k];
    }
    *converged = decrement < fmax(tolerance, GOOD_DECREMENT);
    TRY(update_summary(self, error));
    parameter_matrix_t covariance;
    return compute_covariance(self, covariance, error);
}
