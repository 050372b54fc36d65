/* Likelihoods made up from a known history. */
#pragma once

#include "demography/priors/posterior.h"

/* On a human-like grid: 0, but `depth` between 1,000 and 4,000 generations ago. */
void synthetic_bottleneck(double depth, double x[BASE_EPOCHS]);

/* `rank` blurred views of `x`, each with noise of sd `noise`. */
gaussian_likelihood_t synthetic_summary(const double x[BASE_EPOCHS], size_t rank, double noise,
                                        uint64_t seed);

/* Fails the test on an error. */
posterior_t *synthetic_infer(const gaussian_likelihood_t *summary, posterior_request_t request);
