/* The expected site frequency spectrum (Polanski and Kimmel 2003). It is linear in the mean times
 * to the first coalescence among j = 2 ... n lineages. */
#pragma once

#include "coalescent/history.h"

/* The coefficients fall as exp(-j²/n), so those of more lineages than this are negligible. */
size_t frequencies_get_max_lineages(size_t n);

/* Adds to `weight` [n + 1] the coefficients of those times in the expected number of sites, per
 * unit of the grid's length, at which `count` of n haplotypes carry the derived allele. */
void frequencies_add_weights(size_t n, size_t count, double *weight);

/* The mean time to the first coalescence among `lineages`, and its derivative in x. */
double frequencies_first_coalescence(const grid_t *grid, const double *x, size_t lineages,
                                     double *slope);
