/* The forms with abrupt changes. */
#pragma once

#include "demography/priors/history_prior.h"

/* Constant between the request's edges or, with none, under the change-point prior. */
status_t piecewise_infer(inference_t *inference, error_info_t *error);

/* The Gaussian process and the change-point prior, weighed by their evidence. */
status_t piecewise_or_smooth_infer(inference_t *inference, error_info_t *error);
