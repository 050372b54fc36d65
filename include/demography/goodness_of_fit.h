/* How far the data are from the fitted model, and the error that this adds to the band. */
#pragma once

#include "demography/gaussian_likelihood.h"
#include "likelihood/checks.h"

typedef struct {
    size_t class_count; /* those compared; 0 if the check is absent */
    double chi_square;  /* against the variance between blocks */
    double misfit;      /* the RMS of ln(observed/expected), beyond sampling noise */
} check_misfit_t;

typedef struct {
    check_misfit_t distances, spectrum;
    bool is_good;
    double model_error; /* the sd in ln N_e of the smooth error that the band includes */
} goodness_of_fit_t;

bool check_misfit_is_poor(check_misfit_t check);

/* `filtered_fraction` is the fraction of heterozygosity that a frequency filter removed. */
goodness_of_fit_t assess_goodness_of_fit(const checks_t *checks, const observation_t *observation,
                                         double filtered_fraction);

/* The covariance [epochs][epochs] of the model's error in x, about the likelihood's centre. */
void compute_model_error_covariance(const gaussian_likelihood_t *summary, double model_error,
                                    double filtered_fraction, double *covariance);
