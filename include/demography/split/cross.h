/* The cross-coalescence of two populations, each already screened and fitted. */
#pragma once

#include "demography/fit.h"
#include "demography/split/split.h"
#include "screening/screen.h"

/* How many of all the pairs across two populations of these sizes, in individuals, are used. */
size_t cross_count_pairs(size_t first, size_t second);

/* `request` is complete but for its pairs and haplotypes, and its grid is the summaries'. */
status_t cross_fit(split_t *split, const fit_request_t *request,
                   const sample_selection_t *const selection[2],
                   const gaussian_likelihood_t *const within[2], uint64_t seed,
                   findings_t *findings, error_info_t *error);
