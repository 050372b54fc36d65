/* A second-order correction to the likelihood, for curves rougher than the one it was taken at.
 *
 * The summary is linear in x, but over spans that the data cannot resolve they respond to the mean
 * coalescence rate exp(-x). By Jensen's inequality a rough curve has a higher mean rate than a
 * smooth one of the same mean x, so uncorrected it would imply a few percent too little diversity.
 */
#pragma once

#include "demography/gaussian_likelihood.h"

/* Falls from 1 to 0 as `time`, in the grid's units, passes the times by which almost no pair has
 * coalesced. Over those the data are linear in the rate at every scale, not only the finest. */
double compute_recency(const grid_t *grid, double time);

/* Moves the target by the mean of that gap over `curve` [count], drawn from the
 * posterior. */
void convexity_correct(gaussian_likelihood_t *summary, const double (*curve)[MAX_EPOCHS],
                       size_t count);
