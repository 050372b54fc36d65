/* Regional variation in the mutation rate. A region with the rate factor u shows a coalescence at
 * time t as one at time u t, so pairs see the history blurred in ln t: sharp changes soften, and
 * the oldest times gain a false rise. The spectrum is linear in the rate, and is unaffected. */
#pragma once

#include "coalescent/history.h"

/* The history whose coalescence times are distributed as u t, for t under x and a log-normal u of
 * mean 1 and log sd `ln_sd`. `jacobian` [epochs][epochs] gets d apparent_x[k] / d x[i] at [i][k].
 */
void compute_apparent_history(const grid_t *grid, const double *x, double ln_sd, double *apparent_x,
                              double *jacobian);
