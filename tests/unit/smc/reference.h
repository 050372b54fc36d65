/* The pair likelihood done plainly: among the states, in double, with no eigenvectors. */
#pragma once

#include "smc/scan.h"
#include "support/history.h"

/* `bin` is the width of a bin in the grid's units, or 0 for sites. */
double compute_reference_ln_likelihood(const states_t *states, double bin, const scan_step_t *step,
                                       size_t step_count);
