/* A finished result in other programs' formats, and at another scale. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "export/curve_set.h"

typedef enum {
    NEEDS_ONE_RESULT = 1 << 0,
    NEEDS_MUTATION_RATE = 1 << 1,
    NEEDS_SPLITS = 1 << 2,
    NEEDS_ONE_GRID = 1 << 3, /* one history, or two with their cross rate */
} export_requirement_t;

typedef struct {
    const char *name; /* for ?format= and --format */
    const char *media_type;
    const char *extension; /* with its dot */
    const char *description;
    void (*write)(const curve_set_t *set, FILE *out); /* use export_write() */
    unsigned requirements;                            /* export_requirement_t bits */
} export_format_t;

/* Ends with an entry whose name is nullptr. The first is the JSON document itself. */
extern const export_format_t export_formats[];

/* An unknown name is refused, with the names that exist. */
status_t export_find(const export_format_t **format, const char *name, error_info_t *error);

status_t export_write(const export_format_t *format, const json_t *result, FILE *out,
                      error_info_t *error);

/* The same for several results, or other programs' curves. */
status_t export_write_set(const export_format_t *format, const curve_set_t *set, FILE *out,
                          error_info_t *error);

bool result_has_finding(const json_t *result, const char *code);

/* Makes `result` what a fit with this mutation rate and generation time would have given. Both are
 * text as the user typed it, checked as the options are; nullptr keeps the result's own. */
status_t result_rescale(json_t *result, const char *mutation_rate, const char *generation_time,
                        error_info_t *error);

/* The same, to the `mutation_rate` and `generation_time` that `requested` has, if any. */
status_t result_rescale_to(json_t *result, const json_t *requested, error_info_t *error);
