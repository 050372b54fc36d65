/* The files that a spec names, read, and the request for a cohort that the spec makes of them. */
#pragma once

#include <jansson.h>

#include "base/memory.h"
#include "cohort/cohort.h"
#include "formats/fileset.h"

typedef struct {
    cohort_request_t request; /* borrows strings from the spec */
    size_t map_count;
    const dataset_t *const *map;
    uint64_t file_bytes;
    json_t *populations; /* {name: [sample]} from the spec or the sample sheet; or nullptr */

    json_t *index; /* a dataset's name -> its index in `file` */
    size_t file_count;
    struct input_file *file;
    fileset_t fileset;
    arena_t arena;
} inputs_t;

/* In units of 1/heterozygosity: past this, data say nothing even of the youngest pairs' times. */
static constexpr double REGION_FLANK_UNITS = 5000;

/* With `flank_bp` above 0, an indexed file is read only that far around the spec's `region`.
 * inputs_free() is safe afterwards, whatever the result. */
status_t inputs_read(inputs_t *self, const json_t *spec, double flank_bp, size_t threads,
                     error_info_t *error);
void inputs_free(inputs_t *self);
