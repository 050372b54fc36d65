/* How two populations' rates of coalescence are related.
 *
 * At each time a fraction `joined` of the two is one population, with history x, and the rest of
 * each is its own, with history x + d. With λ = exp(-x):
 *
 *     within = λ (joined + (1 - joined) exp(-d)),     across = λ joined exp(-(1 - joined) e).
 *
 * So the cross rate can be exactly 0, a size can jump at the split, and the three rates agree
 * before it. e is 0 for a clean split; with gene flow it frees the cross rate, which may then pass
 * the larger population's own. x, each d and e are Gaussian processes, and `joined` has one of a
 * few shapes about a time whose logarithm is normal. */
#pragma once

#include "base/status.h"
#include "demography/gaussian_likelihood.h"

typedef enum { CURVE_FIRST, CURVE_SECOND, CURVE_CROSS, CURVE_COUNT } rate_index_t;

/* Whitened: x, the two d, e and the time are each standard normal under the prior. */
static constexpr int MAX_SEPARATION_PARAMETERS = (1 + CURVE_COUNT) * MAX_EPOCHS + 1;

typedef struct {
    double prior;
    double width;     /* of a logistic rise in ln t; 0 if the two never split */
    double migration; /* gene flow since the split: `joined` falls from this, in proportion to t */
    double tail;      /* structure before it: the fraction still apart, which falls as 1/t */
} separation_shape_t;

enum { SHAPE_NONE, SHAPE_CLEAN, SHAPE_COUNT = 10 };
extern const separation_shape_t separation_shapes[SHAPE_COUNT];

typedef struct {
    const gaussian_likelihood_t *summary[CURVE_COUNT]; /* on one grid */
    size_t epoch_count, parameter_count;
    double within_rate[MAX_EPOCHS]; /* the mean of the two within rates, as fitted alone */
    double ln_middle[MAX_EPOCHS];
    double factor[MAX_EPOCHS * MAX_EPOCHS]; /* of the prior covariance of x, of each d and of e */
} separation_model_t;

/* One value of the parameters, unwhitened. Times are in the grid's units. */
typedef struct {
    const separation_shape_t *shape;
    double ln_time;
    double x[MAX_EPOCHS], d[CURVE_COUNT][MAX_EPOCHS]; /* the last d is e */
    double joined[MAX_EPOCHS];                        /* its mean over each epoch */
} separation_t;

/* The summaries must outlive the model, and the cross one may be replaced in place. */
status_t separation_model_init(separation_model_t *self,
                               const gaussian_likelihood_t *const summary[CURVE_COUNT],
                               error_info_t *error);

/* The rows of the three summaries together. */
size_t separation_count_rows(const separation_model_t *self);

/* The last parameter that gives this time. */
double separation_whiten_time(double ln_time);

void separation_init(separation_t *self, const separation_model_t *model,
                     const separation_shape_t *shape, const double *z);

/* residual [rows] = target - prediction, whose half square is minus the log-likelihood. `jacobian`
 * [rows][parameter_count] is the prediction's, and may be nullptr. */
void separation_compute_residual(const separation_t *self, const separation_model_t *model,
                                 double *residual, double *jacobian);

double separation_compute_cross_rate(const separation_t *self, size_t epoch);

/* The cross rate over the mean of the within rates. */
double separation_compute_relative_rate(const separation_t *self, size_t epoch);

/* ln t at which the relative rate first fell below a half; NaN if it does not within the grid. */
double separation_find_half_time(const separation_t *self, const separation_model_t *model);
