/* From a composite likelihood to one whose curvature can be believed. */
#pragma once

#include "base/status.h"
#include "coalescent/states.h"
#include "demography/gaussian_likelihood.h"
#include "likelihood/expansion.h"

/* Solves J v = κ H v in the directions that the data inform, and divides the gradient and the
 * curvature along each v by its κ. The nuisance parameters are integrated out under their priors.
 */
status_t calibrate(gaussian_likelihood_t *summary, const expansion_t *expansion, const grid_t *grid,
                   const parameter_layout_t *layout, error_info_t *error);

/* The one-sided spectral density of the ripple that calibrate() adds to the noise, at a frequency
 * in radians per epoch. */
double compute_ripple_power(double frequency);

/* Widens the noise by an error in x of `covariance` [epochs][epochs]. */
status_t add_history_error(gaussian_likelihood_t *summary, const double *covariance,
                           error_info_t *error);

/* The generations over which the data, not the prior, set the curve; equal if there are none. */
void compute_informative_range(const gaussian_likelihood_t *summary, double *from_gen,
                               double *to_gen);

/* The mean square of the standard errors by which the likelihood rejects the point where it was
 * taken. At a fit's optimum it is about 1 or less, if any history explains the data. */
double compute_misfit(const gaussian_likelihood_t *summary);

/* For a fit that stopped short: weakens the likelihood until the point where it stopped is
 * plausible, so that the band widens and no prior extrapolates far from there. */
void inflate_covariance(gaussian_likelihood_t *summary);
