#include "store/verify.h"

#include <string.h>

#include "store/checksums.h"
#include "store/datasets.h"
#include "store/results.h"
#include "table/stream.h"

typedef struct {
    store_t *store;
    FILE *out;
    verify_report_t *report;
    const char *subdirectory; /* the one being scanned */
    size_t quarantined_count;
} verifier_t;

/* Beside a running daemon, a file can be deleted after its row was read. */
static bool is_referenced(store_t *store, const char *subdirectory, const char *name)
{
    transaction_t t = store_begin(store, TRANSACTION_READ, &(error_info_t){});
    bool referenced = store_references_file(&t, subdirectory, name);
    return transaction_end(&t) != STATUS_OK || referenced;
}

static status_t verify_table(store_t *store, const char *job_id, error_info_t *error)
{
    path_t path = store_get_path(store, STORE_TABLES, job_id);
    checksums_t checksums;
    checked_file_t file = {.descriptor = -1};
    table_stream_t *stream = nullptr;
    status_t status = checksums_get_table(store, job_id, &checksums, error);
    bool has_checksums = checksums.crc != nullptr;
    if (status == STATUS_OK)
        status = checked_file_open(&file, path.text, has_checksums ? &checksums : nullptr, error);
    if (status == STATUS_OK)
        status = checked_file_verify(&file, 0, file.size_bytes, error);
    /* Opening validates the structure. ERR_INPUT is about the query, which does not matter here. */
    if (status == STATUS_OK &&
        table_stream_open(&stream, path.text, &(table_query_t){}, error) == ERR_IO)
        status = ERR_IO;
    table_stream_free(stream);
    checked_file_close(&file);
    checksums_free(&checksums);
    return status;
}

static void verify_file(verifier_t *self, const json_t *file)
{
    const char *subdirectory = row_get_text(file, "directory"), *name = row_get_text(file, "name");
    error_info_t error;
    status_t status = strcmp(subdirectory, STORE_DATASETS) == 0
                          ? datasets_verify_file(self->store, file, &error)
                          : verify_table(self->store, name, &error);
    self->report->file_count++;
    if (status == STATUS_OK || !is_referenced(self->store, subdirectory, name))
        return;
    self->report->problem_count++;
    fprintf(self->out, "%s/%s (%s): %s\n", subdirectory, name, row_get_text(file, "description"),
            error.message);
}

static void verify_result(verifier_t *self, const json_t *job)
{
    json_t *result = nullptr;
    error_info_t error;
    status_t status = results_get(self->store, row_get_text(job, "id"), &result, &error);
    json_decref(result);
    self->report->result_count++;
    if (status == STATUS_OK || status == ERR_INPUT) /* the latter if it was deleted meanwhile */
        return;
    self->report->problem_count++;
    fprintf(self->out, STORE_DATABASE " (%s): %s\n", row_get_text(job, "description"),
            error.message);
}

static void report_if_unreferenced(void *context, const char *name)
{
    verifier_t *self = context;
    if (!is_referenced(self->store, self->subdirectory, name))
        fprintf(self->out,
                "%s/%s: no row references it; the next start moves it to " STORE_QUARANTINE "/\n",
                self->subdirectory, name);
}

static void count_quarantined_file(void *context, const char *)
{
    ((verifier_t *)context)->quarantined_count++;
}

static void report_unreferenced_files(verifier_t *self)
{
    const char *subdirectories[] = {STORE_DATASETS, STORE_TABLES};
    for (size_t i = 0; i < COUNT_OF(subdirectories); i++) {
        self->subdirectory = subdirectories[i];
        files_for_each(path_join(self->store->directory.text, self->subdirectory).text,
                       report_if_unreferenced, self);
        files_for_each(store_get_path(self->store, STORE_QUARANTINE, self->subdirectory).text,
                       count_quarantined_file, self);
    }
    if (self->quarantined_count > 0)
        fprintf(self->out, STORE_QUARANTINE "/: %zu files\n", self->quarantined_count);
}

status_t verify_store(store_t *store, FILE *out, verify_report_t *report, error_info_t *error)
{
    static const char list_database_problems[] =
        "SELECT integrity_check AS message FROM pragma_integrity_check WHERE message != 'ok' "
        "UNION ALL SELECT printf('a row of %s references no row of %s', \"table\", parent) "
        "FROM pragma_foreign_key_check "
        "UNION ALL SELECT printf('dataset %s has an invalid summary', id) FROM datasets "
        "WHERE NOT json_valid(summary) "
        "UNION ALL SELECT printf('job %s has an invalid request', id) FROM jobs "
        "WHERE NOT (json_valid(spec) AND json_valid(datasets) AND json_valid(inputs)) "
        "UNION ALL SELECT printf('job %s has no result', id) FROM jobs "
        "WHERE state = 'succeeded' AND number NOT IN (SELECT job FROM results)";
    *report = (verify_report_t){};
    verifier_t self = {.store = store, .out = out, .report = report};
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    json_t *problems = sql_get_rows(&t, list_database_problems, SQL_NO_VALUES);
    json_t *files = store_list_files(&t);
    json_t *jobs = sql_get_rows(
        &t, "SELECT id, " STORE_DESCRIPTION("job") " FROM jobs WHERE state = 'succeeded'",
        SQL_NO_VALUES);
    status_t status = transaction_end(&t);

    for (size_t i = 0; i < json_array_size(problems); i++, report->problem_count++)
        fprintf(out, STORE_DATABASE ": %s\n", row_get_text(json_array_get(problems, i), "message"));
    if (status == STATUS_OK) {
        for (size_t i = 0; i < json_array_size(files); i++)
            verify_file(&self, json_array_get(files, i));
        for (size_t i = 0; i < json_array_size(jobs); i++)
            verify_result(&self, json_array_get(jobs, i));
        report_unreferenced_files(&self);
    }
    json_decref(problems);
    json_decref(files);
    json_decref(jobs);
    return status;
}
