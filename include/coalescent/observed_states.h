/* The observation model as parameters of a fit, and its effect on the states of the pair HMM. */
#pragma once

#include "coalescent/observation.h"
#include "coalescent/states.h"

/* The offsets within PARAMETER_REPEAT and PARAMETER_UNCALLABLE. */
enum { REPEAT_LOGIT_FRACTION, REPEAT_LN_HETEROZYGOSITY, REPEAT_LN_BP, REPEAT_PARAMETER_COUNT };
enum { UNCALLABLE_LOGIT_FRACTION, UNCALLABLE_LN_BP, UNCALLABLE_PARAMETER_COUNT };

/* The best determined of PARAMETER_RECOMBINATION_RAMP. */
static constexpr size_t MIDDLE_RAMP = 1;

double compute_logistic(double logit);

/* `fixed`, with the members that `layout` fits taken from `parameter`. */
observation_t observation_read_parameters(observation_t fixed, const parameter_layout_t *layout,
                                          const double *parameter);

/* Turns the states of the coalescent, and their derivatives `slope` [parameters], into those of
 * the calls. `fixed` is as above. */
void states_apply_observation(states_t *self, states_t *slope, const grid_t *grid,
                              observation_t fixed, const parameter_layout_t *layout,
                              const double *parameter);
