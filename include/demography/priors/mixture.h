/* Every form's posterior is a mixture of Gaussians: one for each setting of its hyperparameters.
 * This gathers them into a posterior_t. The band comes from the components' exact marginals, so it
 * has less noise than the draws would give it. */
#pragma once

#include "demography/priors/gaussian.h"
#include "demography/priors/posterior.h"

static constexpr int MIXTURE_MAX_COMPONENTS = GP_COMPONENTS + POSTERIOR_SAMPLES;

/* A component of less weight changes nothing that is reported. */
static constexpr double MIXTURE_NEGLIGIBLE = 1e-5;

typedef struct {
    const gaussian_likelihood_t *summary;
    posterior_t *posterior;
    rng_t rng;

    gaussian_t prior;            /* the caller sets this, then calls mixture_add() */
    coefficients_t coefficients; /* of the component last added */
    double scratch[GAUSSIAN_MAX_ROWS * MAX_EPOCHS];

    size_t count, draw_count;
    double total_weight;
    double weight[MIXTURE_MAX_COMPONENTS];
    double mean[MAX_EPOCHS][MIXTURE_MAX_COMPONENTS], sd[MAX_EPOCHS][MIXTURE_MAX_COMPONENTS];
} mixture_t;

/* Empties a mixture whose `posterior` is set, to fill it under this likelihood. */
void mixture_start(mixture_t *self, const gaussian_likelihood_t *summary, uint64_t seed);

/* Conditions `self->prior` on the summary, and adds it. The weights must come to 1. */
status_t mixture_add(mixture_t *self, double weight, error_info_t *error);

/* Sets the posterior's moments and band, and shuffles its draws. */
void mixture_finish(mixture_t *self);
