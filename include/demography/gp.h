/* The Gaussian-process prior on x over ln t, with its hyperparameters averaged out. */
#pragma once

#include "base/status.h"
#include "demography/gaussian_likelihood.h"

typedef enum { GP_MATERN, GP_RBF } gp_kernel_t;

static constexpr int GP_AMPLITUDES = 6;
static constexpr int GP_LENGTHS = 5;
static constexpr int GP_COMPONENTS = GP_AMPLITUDES * GP_LENGTHS;

/* The posterior is a mixture of Gaussians, one for each amplitude and length scale. */
typedef struct {
    double ln_evidence; /* ln ∫ exp(-½ |target - basis x|²) prior(x) dx */
    double weight[GP_COMPONENTS];
    double mean[GP_COMPONENTS][MAX_EPOCHS];
    double sd[GP_COMPONENTS][MAX_EPOCHS];
} gp_posterior_t;

/* The prior covariance of one component; its mean is 0. */
void gp_fill_component_covariance(const grid_t *grid, gp_kernel_t kernel, size_t component,
                                  double *covariance);

status_t gp_compute_posterior(gp_posterior_t *self, const gaussian_likelihood_t *summary,
                              gp_kernel_t kernel, error_info_t *error);

/* The correlation at a distance of `distance` length scales. */
double gp_compute_correlation(gp_kernel_t kernel, double distance);

/* The prior covariance for any amplitude, and any length scale in ln t. */
void gp_fill_covariance(const grid_t *grid, gp_kernel_t kernel, double amplitude, double length,
                        double *covariance);

/* The covariance that depends only on how many epochs lie between two. */
void gp_fill_stationary(size_t epoch_count, const double *at_lag, double *covariance);

/* The posterior under one Gaussian prior of mean 0. Returns its log-evidence, or NaN. */
double gp_condition(const gaussian_likelihood_t *summary, const double *prior, double *mean,
                    double *sd);
