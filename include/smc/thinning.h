/* Multinucleotide mutations: several nearby heterozygous sites from one event. */
#pragma once

#include "cohort/track.h"

/* Drops each heterozygous site within `window_bp` called bases after a retained one, and removes
 * those bases. Counting called bases also thins the sites of a mask that lists little else around
 * them. The steps still tile the same range, and those that end at no site keep their positions. */
void track_thin_sites(track_t *self, uint32_t window_bp);
