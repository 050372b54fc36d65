/* Regional variation in diversity beyond what the coalescent gives. */
#pragma once

#include "likelihood/pairs.h"

/* The covariance of the site counts of adjacent windows, over their squared mean, less what the
 * chain expects. It estimates the variance of the log mutation rate at long range. The standard
 * error is INFINITY if the sequences are too short. */
point_estimate_t estimate_excess_covariance(const pairs_t *pairs, const pair_hmm_t *chain);
