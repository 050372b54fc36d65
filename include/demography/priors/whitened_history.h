/* A history as a differentiable function of parameters z whose prior is N(0, I), for training it
 * jointly with another model. Maximise
 *
 *     whitened_history_compute_objective(z) + the other model's objective at x(z),
 *
 * from `start`, then pass x(z) - x(start) to posterior_shift(). */
#pragma once

#include "demography/priors/posterior.h"

typedef struct {
    const struct form *form;
    gaussian_likelihood_t summary;
    bool knots;               /* z sets the heights and slopes of a spline's knots */
    double start[MAX_EPOCHS]; /* where whitened_history_compute_objective() is highest */
    double factor[MAX_EPOCHS * MAX_EPOCHS]; /* the form's own parameters are Σ z_i factor[i] */
} whitened_history_t;

status_t whitened_history_init(whitened_history_t *self, const posterior_t *posterior,
                               const gaussian_likelihood_t *summary, error_info_t *error);

void whitened_history_evaluate(const whitened_history_t *self, const double *z, double *x);

/* Returns the fit's log-likelihood at x(z) plus the log-prior of z. `gradient` gets the derivative
 * by z of that, and of an outside term whose derivative by x is `outside` (which may be nullptr).
 */
double whitened_history_compute_objective(const whitened_history_t *self, const double *z,
                                          const double *outside, double *gradient);
