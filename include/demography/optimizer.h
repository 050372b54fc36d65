/* Fisher scoring of the ELBO: natural-gradient steps on a Gaussian q(x), with the expected
 * log-likelihood taken to second order. */
#pragma once

#include "base/monitor.h"
#include "demography/calibrate.h"
#include "demography/gp.h"
#include "likelihood/composite.h"

/* The ELBO's terms that move with the mean of q. */
typedef struct {
    double pairs, listed[MAX_TERMS], prior; /* `listed` follows the composite's list */
} elbo_terms_t;

/* The caller zeroes it and sets the first group. */
typedef struct {
    composite_t *composite;
    gp_kernel_t kernel;

    size_t step_limit; /* of one call; 0 for the default */
    const char *stage;
    const monitor_t *monitor;
    double parameter[MAX_PARAMETERS]; /* the mean of q */

    size_t step;
    elbo_terms_t
        gained;  /* since the start, each step's share under the weight and prior of its time */
    double done; /* the progress reported so far */
    double trust_radius;             /* the most that the next step may move any parameter */
    double variance[MAX_PARAMETERS]; /* of q */
    parameter_matrix_t prior_precision;
    parameter_matrix_t
        curvature; /* the pairs' information, corrected by the gradients seen since */
    expansion_t expansion;
    gaussian_likelihood_t summary;
    gp_posterior_t mixture;
} optimizer_t;

/* Steps until the Newton decrement is below `tolerance`, or no step gains. On return the
 * composite's last pass is at `parameter`, and `summary` is taken there. */
status_t optimizer_maximize_elbo(optimizer_t *self, double tolerance, bool *converged,
                                 error_info_t *error);
