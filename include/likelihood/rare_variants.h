/* Rare variants are the ones that filters remove and errors invent. */
#pragma once

#include "likelihood/spectrum.h"

/* The first class that a frequency filter has left whole; 0 if there was no filter. No history of
 * one population gives a folded spectrum that rises with the count, so one that does was cut. */
size_t find_first_unfiltered_class(const spectrum_t *spectrum);

/* For each state, the fraction of a pair's heterozygous sites that the filter took, judging the
 * classes left out of the fit against what the history x expects. */
void estimate_filtered_fraction(const spectrum_t *spectrum, const double *parameter,
                                double filtered_fraction[STATES]);
