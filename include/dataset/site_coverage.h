/* In a file that lists its called bases, a site is called wherever its record stands. */
#pragma once

#include "dataset/builder.h"

/* Adds to the builder's called bases each site that they lack and that has a call, as when variant
 * records precede all reference records. The sites must be in order, with their rows taken. */
void add_site_coverage(builder_t *builder);
