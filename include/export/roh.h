/* The result of a roh job as tables. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/status.h"

static inline bool result_has_roh(const json_t *result)
{
    return json_object_get(result, "roh") != nullptr;
}

/* `format` is tsv, csv or text for F_ROH by sample, or else runs or bed for the runs. Write errors
 * are left in ferror(out). */
status_t export_roh(const char *format, const json_t *result, FILE *out, error_info_t *error);
