/* What the options `sample_sheet`, `group_by` and `populations` ask of the cohort. */
#pragma once

#include <jansson.h>

#include "base/memory.h"
#include "cohort/cohort.h"

/* Sets the request's samples and their attributes, with the arrays in `arena`. `sheet` may be
 * nullptr. `populations` becomes a new reference to {name: [sample]}, or nullptr if the spec names
 * no populations. */
status_t sheet_inputs_apply(cohort_request_t *request, json_t **populations, const json_t *spec,
                            const dataset_t *sheet, arena_t *arena, error_info_t *error);
