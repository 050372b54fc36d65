/* The time of a clean split, from two populations' likelihoods and their divergence.
 *
 * Before the split time T both have the ancestor's ln N, a Gaussian process; after it each adds a
 * Gaussian process of its own, so either size may jump at T.
 * The histories are integrated out by Laplace's method at each T. */
#pragma once

#include "base/stats.h"
#include "base/status.h"
#include "demography/gaussian_likelihood.h"
#include "demography/split/split_moments.h"

typedef struct {
    const gaussian_likelihood_t *summary[2]; /* their grids may differ */
    double age_gen[2];                       /* of the samples behind `ln_ratio` */
    double ln_ratio[2];                      /* ln(divergence / diversity) */
    double covariance[2][2];                 /* of `ln_ratio` */
} clean_split_data_t;

typedef struct {
    interval_t time_gen;
    double sharing, sharing_sd; /* predicted: see split_moments_predict_sharing() */
} clean_split_t;

/* What each population's separate fit implies for a split at `time_gen`, which must be at least
 * both ages. */
void clean_split_predict_separately(ratio_prediction_t prediction[2],
                                    const clean_split_data_t *data, double time_gen);

status_t clean_split_fit(clean_split_t *self, const clean_split_data_t *data, error_info_t *error);
