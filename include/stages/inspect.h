/* A summary of the data, before anything is fitted (schemas/summary.json). */
#pragma once

#include <jansson.h>

#include "cohort/cohort.h"

/* The `data` and `findings` members of a result; new references, or nullptr. */
json_t *inspect_cohort(const cohort_t *cohort);
json_t *inspect_findings(const findings_t *findings);

/* The summary of the files that a spec from spec_parse_inspection() names by path, with its masks
 * and its choice of samples. A mask or a genetic map may be given alone. */
status_t inspect_files(const json_t *spec, json_t **summary, error_info_t *error);

/* The summary of one dataset of any kind: {"kind", "format", "findings", ...}. */
status_t inspect_dataset(const dataset_t *dataset, json_t **summary, error_info_t *error);
