/* The checksums of each job's result document and table file, which the database keeps. */
#pragma once

#include "base/checked_file.h"
#include "store/store.h"

/* `result` is the document as results_read() gives it. `table` is nullptr if the job has none. */
void checksums_put(transaction_t *t, const char *job_id, const json_t *result,
                   const checksums_t *table);

/* False if the job has a checksum for its result, and `result` does not match it. */
bool checksums_match_result(transaction_t *t, const char *job_id, const json_t *result);

/* Leaves `table->crc` nullptr if the job has none. Call checksums_free() whatever the result. */
status_t checksums_get_table(store_t *store, const char *job_id, checksums_t *table,
                             error_info_t *error);

/* For the jobs that schema version 1 stored. A job whose data cannot be read is skipped. */
status_t checksums_add_missing(store_t *store, error_info_t *error);
