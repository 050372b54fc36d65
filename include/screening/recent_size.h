/* What a random sample of a small population contains. Relatives, inbred individuals and families
 * are then evidence of the size, so screening excludes only those beyond the expected number. */
#pragma once

#include "screening/state.h"

/* Sets `recent_size` at the first call: the size at which the last ten generations leave the
 * typical member's runs of homozygosity. It is infinite if they leave none, or if non-random
 * mating accounts for them. It takes a fit, so call it only once a member is suspect. */
status_t recent_size_estimate(screening_state_t *self, error_info_t *error);

/* The largest plausible number of pairs of close relatives; 0 where less than one is expected,
 * since excluding such a pair biases nothing. */
double recent_size_count_plausible_relatives(const screening_state_t *self);

/* Likewise, of `member_count` members, those inbred by `inbreeding` above the typical one. */
double recent_size_count_plausible_inbred(const screening_state_t *self, size_t member_count,
                                          double inbreeding);

/* The F_IS that the retained members can reach. */
double recent_size_compute_chance_deficit(const screening_state_t *self);

/* The F_ST that a division of the members into families can reach. */
double recent_size_compute_family_fst(const screening_state_t *self);
