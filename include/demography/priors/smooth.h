/* The Gaussian-process prior, as a form of history and as the prior of other forms' parameters. */
#pragma once

#include "demography/priors/history_prior.h"

/* x = offset + jacobian θ. */
typedef struct {
    double offset[MAX_EPOCHS];
    double jacobian[MAX_EPOCHS * MAX_EPOCHS];
} tangent_t;

/* Adds the components of `gp`, whose weights together come to `fraction`. The process is the prior
 * of x if `tangent` is nullptr, and else of θ. */
status_t smooth_add(inference_t *inference, const gp_posterior_t *gp, const tangent_t *tangent,
                    double fraction, error_info_t *error);

status_t smooth_infer(inference_t *inference, error_info_t *error);
