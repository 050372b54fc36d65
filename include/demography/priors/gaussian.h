/* A Gaussian distribution of histories, as x = mean + Σ z_i factor[i] with z standard normal.
 * Sparse priors have few rows, and conditioning then costs little. */
#pragma once

#include "base/rng.h"
#include "base/status.h"
#include "demography/gp.h"

static constexpr int GAUSSIAN_MAX_ROWS = 3 * MAX_EPOCHS / 2;

typedef struct {
    double mean[MAX_EPOCHS];
    size_t epoch_count, rows;
    double factor[GAUSSIAN_MAX_ROWS * MAX_EPOCHS]; /* [rows][epoch_count] */
} gaussian_t;

/* The posterior of z: its precision is L Lᵀ, and its mean L⁻ᵀ `whitened`. */
typedef struct {
    double ln_evidence;
    double cholesky[GAUSSIAN_MAX_ROWS * GAUSSIAN_MAX_ROWS]; /* L, [rows][rows] */
    double whitened[GAUSSIAN_MAX_ROWS];
    double projection[GAUSSIAN_MAX_ROWS * MAX_EPOCHS]; /* [rows][rank] each row through the basis */
} coefficients_t;

/* Mean 0, and the given covariance, which may be singular. */
status_t gaussian_from_covariance(gaussian_t *self, size_t epoch_count, const double *covariance,
                                  error_info_t *error);

status_t gaussian_condition(const gaussian_t *prior, const gaussian_likelihood_t *summary,
                            coefficients_t *posterior, error_info_t *error);

/* The posterior mean of z [rows] if `rng` is nullptr, else a draw. */
void gaussian_draw_coefficients(const gaussian_t *prior, const coefficients_t *posterior,
                                rng_t *rng, double *z);

/* x at the given z. */
void gaussian_compute_curve(const gaussian_t *self, const double *z, double *x);
