/* A job's request, checked against the table of options. */
#pragma once

#include <jansson.h>

#include "base/status.h"

/* Checks a request and gives a new object with its defaults filled in. Options that name files
 * (`datasets`, `include_mask`, ...) contain dataset ids over HTTP, and paths on the command line.
 */
status_t spec_parse(json_t **spec, const json_t *request, error_info_t *error);

/* The same for a request to inspect files, which takes only the options that choose data. */
status_t spec_parse_inspection(json_t **spec, const json_t *request, error_info_t *error);

/* A new array of every dataset that a checked spec names, of every earlier job, or of both. */
json_t *spec_list_datasets(const json_t *spec);
json_t *spec_list_jobs(const json_t *spec);
json_t *spec_list_files(const json_t *spec);

/* The JSON Schema of a request; a new reference. */
json_t *spec_build_schema(void);

/* Reading a checked spec. `name` must be in the table (src/spec/options.c). An option that is
 * absent and has no default reads as nullptr, 0 or false. Nothing here is a new reference. */
const json_t *spec_get(const json_t *spec, const char *name);
double spec_get_number(const json_t *spec, const char *name);
size_t spec_get_size(const json_t *spec, const char *name);
bool spec_get_flag(const json_t *spec, const char *name);
const char *spec_get_text(const json_t *spec, const char *name);
bool spec_is(const json_t *spec, const char *name, const char *text);

/* The position of the option's value among its choices. */
size_t spec_get_choice(const json_t *spec, const char *name);

/* Whether the spec gives a recombination rate or a genetic map. */
bool spec_has_recombination(const json_t *spec);

/* Rejects a spec that has no mutation rate. */
status_t spec_require_mutation_rate(const json_t *spec, error_info_t *error);
