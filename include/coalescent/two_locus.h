/* Expected linkage disequilibrium between two loci (Hill and Robertson 1968). */
#pragma once

#include "coalescent/history.h"

/* σ_d² = E[D²] / E[p(1 − p) q(1 − q)], and its derivatives. */
typedef struct {
    double value;
    double x_slope[MAX_EPOCHS];
    double ln_rate_slope, start_slope;
} two_locus_t;

/* In the population at time `start`. `rate` is the recombination rate between the loci, per unit
 * of the grid's time. */
void two_locus_compute(two_locus_t *self, const grid_t *grid, const double *x, double rate,
                       double start);
