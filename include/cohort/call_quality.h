/* What the correction of calls (dataset/call_correction.h) means for a cohort. */
#pragma once

#include "cohort/cohort_builder.h"

/* Sets each individual's depth, damage and missed rate, and adds findings. Call once the sources'
 * runs are known. */
status_t assess_call_quality(cohort_builder_t *self, error_info_t *error);
