/* The spline form. A monotone spline of N_e itself could draw no bottleneck, so this one is of the
 * cumulative hazard: ln Λ against ln t, rational-quadratic (Gregory and Delbourgo 1982). */
#pragma once

#include "demography/priors/history_prior.h"

/* Each parameter is on the scale of x, and stands at an epoch, so that the Gaussian process serves
 * as its prior. A knot's slope is set by θ at the knot, the x there; its height by θ half-way from
 * the knot before, the x of the mean coalescence rate between them. Other entries are unused. */
form_curve_t spline_curve;

status_t spline_infer(inference_t *inference, error_info_t *error);
