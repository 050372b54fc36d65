/* What a form of history provides. To add one, write its functions and give it a row in the table
 * in history_prior.c. */
#pragma once

#include "demography/priors/mixture.h"

typedef struct {
    const posterior_request_t *request;
    findings_t *findings;
    gaussian_likelihood_t corrected; /* room for a form that adjusts the likelihood */
    mixture_t mixture;               /* refers to the summary and the posterior */
} inference_t;

/* x, and its derivative jacobian[k][j] = ∂x_k/∂θ_j. */
typedef void form_curve_t(const grid_t *grid, const double *theta, double *x, double *jacobian);

typedef struct form {
    const char *name;

    /* Adds the posterior's components to the mixture, and sets its evidence. */
    status_t (*infer)(inference_t *inference, error_info_t *error);

    form_curve_t *curve; /* nullptr if the form's parameters are x itself */
} history_prior_t;

/* The default if `name` is nullptr, and nullptr if no form has that name. */
const history_prior_t *history_prior_find(const char *name);
