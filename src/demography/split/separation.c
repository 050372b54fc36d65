#include "demography/split/separation.h"

#include <math.h>
#include <string.h>

#include "base/dense.h"
#include "demography/gp.h"

/* The sharp shapes are slightly smoothed, which keeps the fit smooth in its time. */
const separation_shape_t separation_shapes[SHAPE_COUNT] = {
    [SHAPE_NONE] = {.prior = 0.25},
    [SHAPE_CLEAN] = {.prior = 0.43, .width = 0.01},
    {.prior = 0.04, .width = 0.01, .migration = 0.1},
    {.prior = 0.04, .width = 0.01, .migration = 0.4},
    {.prior = 0.04, .width = 0.15},
    {.prior = 0.04, .width = 0.3},
    {.prior = 0.04, .width = 0.55},
    {.prior = 0.04, .width = 1},
    {.prior = 0.04, .width = 0.1, .tail = 0.6},
    {.prior = 0.04, .width = 0.2, .tail = 0.6},
};

/* Wide enough for a bottleneck of tenfold, and for a split at any time on the grid. */
static constexpr double AMPLITUDE = 0.7;
static constexpr double LENGTH = 1.2;
static constexpr double CROSS_AMPLITUDE_RATIO = 0.7; /* of e to x, with gene flow */
static constexpr double LN_TIME_MEAN = -3;
static constexpr double LN_TIME_SD = 2.5;

static constexpr double DIFFERENCE_STEP = 1e-4; /* in ln t */
static constexpr double JOINED_RELATIVE_RATE =
    0.9; /* above it, an epoch cannot contain the split */

status_t separation_model_init(separation_model_t *self,
                               const gaussian_likelihood_t *const summary[CURVE_COUNT],
                               error_info_t *error)
{
    const size_t epoch_count = summary[CURVE_FIRST]->grid.epoch_count;
    memcpy(self->summary, summary, sizeof self->summary);
    const grid_t *grid = &summary[CURVE_FIRST]->grid;
    self->epoch_count = grid->epoch_count;
    self->parameter_count = (1 + CURVE_COUNT) * grid->epoch_count + 1;
    for (size_t k = 0; k < epoch_count; k++) {
        self->ln_middle[k] = log(grid->middle[k]);
        self->within_rate[k] =
            (exp(-summary[CURVE_FIRST]->centre[k]) + exp(-summary[CURVE_SECOND]->centre[k])) / 2;
    }
    gp_fill_covariance(grid, GP_MATERN, AMPLITUDE, LENGTH, self->factor);
    if (!dense_cholesky(epoch_count, self->factor))
        return set_error(error, ERR_INTERNAL, "the prior of two populations is singular");
    return STATUS_OK;
}

size_t separation_count_rows(const separation_model_t *self)
{
    size_t rows = 0;
    for (size_t c = 0; c < CURVE_COUNT; c++)
        rows += self->summary[c]->rank;
    return rows;
}

double separation_whiten_time(double ln_time)
{
    return (ln_time - LN_TIME_MEAN) / LN_TIME_SD;
}

static double softplus(double x)
{
    return fmax(x, 0) + log1p(exp(-fabs(x)));
}

/* The mean of `joined` over a span of ln t, whose middle lies `age` past the shape's time. */
static double average_joined(const separation_shape_t *shape, double age, double span)
{
    if (shape->width == 0)
        return 1;
    double rise =
        (softplus((age + span / 2) / shape->width) - softplus((age - span / 2) / shape->width)) *
        shape->width / span;
    return rise * (1 - shape->tail * exp(-fmax(age, 0))) +
           (1 - rise) * shape->migration * exp(fmin(age, 0));
}

static double get_epoch_span(const separation_model_t *model)
{
    return model->ln_middle[1] - model->ln_middle[0];
}

/* The scale of e. */
static double get_cross_scale(const separation_shape_t *shape)
{
    return shape == &separation_shapes[SHAPE_CLEAN] ? 0 : CROSS_AMPLITUDE_RATIO;
}

void separation_init(separation_t *self, const separation_model_t *model,
                     const separation_shape_t *shape, const double *z)
{
    const size_t epoch_count = model->epoch_count;
    self->shape = shape;
    self->ln_time = LN_TIME_MEAN + LN_TIME_SD * z[model->parameter_count - 1];
    dense_apply(epoch_count, epoch_count, model->factor, z, self->x);
    for (size_t p = 0; p < CURVE_COUNT; p++)
        dense_apply(epoch_count, epoch_count, model->factor, z + (p + 1) * epoch_count, self->d[p]);
    dense_scale(epoch_count, get_cross_scale(shape), self->d[CURVE_CROSS]);
    for (size_t k = 0; k < epoch_count; k++)
        self->joined[k] =
            average_joined(shape, model->ln_middle[k] - self->ln_time, get_epoch_span(model));
}

/* The value that a summary reads in one epoch, and its derivatives. */
typedef struct {
    double value, x_derivative, d_derivative, joined_derivative;
} epoch_value_t;

static epoch_value_t evaluate_within(const separation_t *self, size_t population, size_t k)
{
    double within = exp(-self->d[population][k]), joined = self->joined[k];
    double factor = joined + (1 - joined) * within;
    return (epoch_value_t){self->x[k] - log(factor), 1, (1 - joined) * within / factor,
                           (within - 1) / factor};
}

/* A summary is Gaussian in -ln(rate), which fails as the rate nears 0: there the likelihood is one
 * of rare events, smooth in the rate itself. So it is read as Gaussian in ln(rate + own rate), with
 * the same slope and curvature at its centre. */
static epoch_value_t evaluate_across(const separation_t *self, const separation_model_t *model,
                                     size_t k)
{
    double centre = model->summary[CURVE_CROSS]->centre[k], within = model->within_rate[k];
    double gain = 1 + within * exp(centre), rate = separation_compute_cross_rate(self, k);
    double slope = gain * rate / (rate + within), joined = self->joined[k];
    double e = self->d[CURVE_CROSS][k];
    return (epoch_value_t){centre - gain * log((rate + within) / (exp(-centre) + within)), slope,
                           slope * (1 - joined) * get_cross_scale(self->shape),
                           -gain * exp(-self->x[k] - (1 - joined) * e) * (1 + joined * e) /
                               (rate + within)};
}

static void fill_jacobian(const separation_t *self, const separation_model_t *model,
                          rate_index_t curve, const epoch_value_t *epoch_value, double *jacobian)
{
    const size_t epoch_count = model->epoch_count;
    const double step = DIFFERENCE_STEP;
    const gaussian_likelihood_t *summary = model->summary[curve];
    double time_derivative[MAX_EPOCHS];
    for (size_t k = 0; k < epoch_count; k++) {
        double later = average_joined(self->shape, model->ln_middle[k] - self->ln_time - step,
                                      get_epoch_span(model));
        time_derivative[k] =
            epoch_value[k].joined_derivative * LN_TIME_SD * (later - self->joined[k]) / step;
    }
    memset(jacobian, 0, summary->rank * model->parameter_count * sizeof *jacobian);
    for (size_t i = 0; i < summary->rank; i++) {
        double *row = jacobian + i * model->parameter_count, x_derivative[MAX_EPOCHS],
               d_derivative[MAX_EPOCHS];
        for (size_t k = 0; k < epoch_count; k++) {
            x_derivative[k] = summary->basis[i * epoch_count + k] * epoch_value[k].x_derivative;
            d_derivative[k] = summary->basis[i * epoch_count + k] * epoch_value[k].d_derivative;
        }
        const double *factor = model->factor;
        dense_apply_transposed(epoch_count, epoch_count, factor, x_derivative, row);
        dense_apply_transposed(epoch_count, epoch_count, factor, d_derivative,
                               row + (curve + 1) * epoch_count);
        row[model->parameter_count - 1] =
            dense_dot(epoch_count, summary->basis + i * epoch_count, time_derivative);
    }
}

void separation_compute_residual(const separation_t *self, const separation_model_t *model,
                                 double *residual, double *jacobian)
{
    const size_t epoch_count = model->epoch_count;
    size_t row = 0;
    for (rate_index_t curve = 0; curve < CURVE_COUNT; curve++) {
        const gaussian_likelihood_t *summary = model->summary[curve];
        epoch_value_t epoch_value[MAX_EPOCHS];
        double value[MAX_EPOCHS];
        for (size_t k = 0; k < epoch_count; k++) {
            epoch_value[k] = curve == CURVE_CROSS ? evaluate_across(self, model, k)
                                                  : evaluate_within(self, curve, k);
            value[k] = epoch_value[k].value;
        }
        for (size_t i = 0; i < summary->rank; i++)
            residual[row + i] = summary->target[i] -
                                dense_dot(epoch_count, summary->basis + i * epoch_count, value);
        if (jacobian != nullptr)
            fill_jacobian(self, model, curve, epoch_value, jacobian + row * model->parameter_count);
        row += summary->rank;
    }
}

/* The cross rate over λ. */
static double compute_cross_factor(const separation_t *self, size_t epoch, double joined)
{
    return joined * exp(-(1 - joined) * self->d[CURVE_CROSS][epoch]);
}

double separation_compute_cross_rate(const separation_t *self, size_t epoch)
{
    return compute_cross_factor(self, epoch, self->joined[epoch]) * exp(-self->x[epoch]);
}

static double compute_relative_rate(const separation_t *self, size_t epoch, double joined)
{
    double within = (exp(-self->d[0][epoch]) + exp(-self->d[1][epoch])) / 2;
    return compute_cross_factor(self, epoch, joined) / (joined + (1 - joined) * within);
}

double separation_compute_relative_rate(const separation_t *self, size_t epoch)
{
    return compute_relative_rate(self, epoch, self->joined[epoch]);
}

/* Walks toward the present in fine steps, since the split is known to well within an epoch. */
double separation_find_half_time(const separation_t *self, const separation_model_t *model)
{
    constexpr int STEPS = 32;
    double step = get_epoch_span(model) / STEPS;
    for (size_t k = model->epoch_count; k-- > 0;) {
        if (separation_compute_relative_rate(self, k > 0 ? k - 1 : 0) > JOINED_RELATIVE_RATE &&
            separation_compute_relative_rate(self, k) > JOINED_RELATIVE_RATE)
            continue;
        for (int s = STEPS / 2; s > -STEPS / 2; s--) {
            double ln_time = model->ln_middle[k] + (s - 0.5) * step;
            if (compute_relative_rate(
                    self, k, average_joined(self->shape, ln_time - self->ln_time, step)) < 0.5)
                return ln_time + step / 2;
        }
    }
    return NAN;
}
