/* The model's expected information, from sequences simulated under it.
 *
 * The outer product of the data's own scores would be cheaper, but on real genomes, where the
 * recombination rate varies, it fails to converge and draws false oscillations. */
#pragma once

#include "likelihood/pairs.h"

/* The information per unit of called length, from about `length` of it. The simulated sequences
 * copy the lengths and uncalled gaps of the real ones, since those set how much young times show.
 */
status_t information_simulate(pairs_t *pairs, const pair_hmm_t *chain, double length,
                              parameter_matrix_t information, error_info_t *error);
