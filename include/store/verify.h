/* Checking the database against the stored files and their checksums. It changes nothing. */
#pragma once

#include <stdio.h>

#include "store/store.h"

typedef struct {
    size_t file_count, result_count;
    size_t problem_count; /* damaged or missing data; a file with no row is reported, not counted */
} verify_report_t;

/* Prints a line to `out` for each finding. Fails only if the database cannot be read. */
status_t verify_store(store_t *store, FILE *out, verify_report_t *report, error_info_t *error);
