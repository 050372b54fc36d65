/* The working directory of `escapement run`, here or on a cluster: the job's spec, its inputs under
 * their ids, and then its outputs. The process never opens the database. */
#pragma once

#include "store/users.h"

#define JOB_SPEC_FILE "spec.json"
#define JOB_RESULT_FILE "result.json"
#define JOB_TABLE_FILE "table"

/* Creates the directory, with only what `owner` may read. Datasets are hard-linked if possible. */
status_t job_directory_create(const char *directory, store_t *store, const user_t *owner,
                              const json_t *spec, error_info_t *error);

/* Reads the result, and links or copies the table, if there is one, to `table_path`. */
status_t job_directory_collect(const char *directory, json_t **result, const char *table_path,
                               error_info_t *error);

/* Replaces each id of `datasets`, an array of {"id", "name"}, in the message by its name. */
void job_directory_name_datasets(error_info_t *error, const json_t *datasets);
