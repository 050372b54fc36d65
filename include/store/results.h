/* Result documents. The trace and the posterior curve are rows, which SQL can query. */
#pragma once

#include "store/store.h"

/* `job` is the job's number in the database. */
void results_put(transaction_t *t, int64_t job, const json_t *result);
void results_put_trace(transaction_t *t, int64_t job, const json_t *trace);

/* The document as it was put, not yet compared with its checksum; nullptr on failure. */
json_t *results_read(transaction_t *t, const char *id);

/* ERR_INPUT if the job has no result, and ERR_IO if it does not match its checksum. */
status_t results_get(store_t *store, const char *id, json_t **result, error_info_t *error);

/* The trace of a job that has ended, without its first `skip` rows. */
status_t results_get_trace(store_t *store, const char *id, size_t skip, json_t **trace,
                           error_info_t *error);
