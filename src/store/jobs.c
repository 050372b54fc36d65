#include "store/jobs.h"

#include <math.h>
#include <unistd.h>

#include "store/checksums.h"
#include "store/results.h"

/* The column `datasets` has each input's name at submission; `current` is null once it is deleted.
 */
#define FROM_INPUTS                                                                                \
    " FROM json_each(jobs.datasets) AS input "                                                     \
    "LEFT JOIN datasets AS current ON current.id = input.value ->> 'id'"
#define INPUT_NAME "ifnull(current.name, input.value ->> 'name')"
#define INPUT_DESCRIPTIONS                                                                         \
    "(SELECT json_group_array(json_object('id', input.value ->> 'id', 'name', " INPUT_NAME         \
    ", 'owner', current.owner, 'shared', json(iif(current.shared, 'true', 'false'))))" FROM_INPUTS \
    ")"

/* The labels that the dashboard's list shows (web/parts/job.js), so that a search finds them. */
#define KIND_LABEL                                                                                 \
    "CASE kind WHEN 'fit' THEN 'Population history' WHEN 'tmrca' THEN 'Coalescence times' "        \
    "WHEN 'roh' THEN 'Runs of homozygosity' WHEN 'arg' THEN 'Tree sequence' END"
#define STATE_LABEL "iif(state = 'succeeded', 'Done', state)"

const catalogue_t jobs_catalogue = {
    .noun = "job",
    .subdirectory = STORE_TABLES,
    .document = {"results", "document",
                 "SELECT job FROM results WHERE job = (SELECT number FROM jobs WHERE id = ?1)"},
    CATALOGUE("jobs",
              "state, started_at, finished_at, error AS 'error:json', "
              "has_table AS 'has_table:bool', " INPUT_DESCRIPTIONS " AS 'datasets:json', "
              "name IS NOT datasets ->> '$[0].name' OR spec ->> 'name' IS NOT NULL "
              "AS 'has_custom_name:bool', spec AS 'spec:json'",
              "", "state",
              "printf('%s %s %s', " KIND_LABEL ", " STATE_LABEL ", (SELECT group_concat(" INPUT_NAME
              ", ' ')" FROM_INPUTS "))",
              "id"),
};

bool jobs_has_ended(const json_t *row)
{
    return row_get_text(row, "finished_at") != nullptr;
}

status_t jobs_add(store_t *store, const new_job_t *job, bool *added, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_DURABLE, error);
    *added = sql_run(
        &t,
        "INSERT INTO jobs (id, owner, name, idempotency_key, spec, kind, datasets, inputs, "
        "cpu_seconds, memory_bytes, stored_bytes) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?5 ->> 'kind', ?6, ?7, ?8, ?9, ?10) "
        "ON CONFLICT (owner, idempotency_key) DO NOTHING",
        SQL_VALUES(SQL_TEXT(job->id.text), SQL_TEXT(job->owner.name), SQL_TEXT(job->name),
                   SQL_TEXT(job->idempotency_key), SQL_JSON(job->spec), SQL_JSON(job->datasets),
                   SQL_JSON(job->inputs), SQL_INTEGER(ceil(job->cost.cpu_seconds)),
                   SQL_INTEGER(job->cost.memory_bytes), SQL_INTEGER(job->cost.table_bytes)));
    return transaction_end(&t);
}

status_t jobs_find_key(store_t *store, const char *owner, const char *key, json_t **job,
                       error_info_t *error)
{
    static const char sql[] =
        "SELECT id, spec AS 'spec:json' FROM jobs WHERE owner = ?1 AND idempotency_key = ?2";
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    return transaction_end_with_result(
        &t, sql_get_row(&t, sql, SQL_VALUES(SQL_TEXT(owner), SQL_TEXT(key))), job);
}

/* Starting and finishing are not synced: what a power cut undoes is simply run again. */
status_t jobs_start(store_t *store, const char *id, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_WRITE, error);
    sql_run(&t,
            "UPDATE jobs SET state = 'running', started_at = " SQL_NOW
            " WHERE id = ?1 AND state = 'queued'",
            SQL_VALUES(SQL_TEXT(id)));
    return transaction_end(&t);
}

int64_t jobs_mark_ended(transaction_t *t, const char *id, job_outcome_t outcome,
                        const error_info_t *cause)
{
    static const char *const states[] = {
        [JOB_SUCCEEDED] = "succeeded", [JOB_FAILED] = "failed", [JOB_CANCELLED] = "cancelled"};
    json_t *document = cause == nullptr
                           ? nullptr
                           : json_pack("{ss ss*}", "detail", cause->message, "field",
                                       cause->field[0] != '\0' ? cause->field : nullptr);
    int64_t number =
        sql_get_integer(t,
                        "UPDATE jobs SET state = ?2, error = ?3, stored_bytes = 0, "
                        "finished_at = " SQL_NOW
                        " WHERE id = ?1 AND state IN ('queued', 'running') RETURNING number",
                        SQL_VALUES(SQL_TEXT(id), SQL_TEXT(states[outcome]), SQL_JSON(document)));
    json_decref(document);
    return number;
}

/* `checksums` is nullptr if the job has no table. */
static status_t commit_success(store_t *store, const char *id, const json_t *result,
                               const char *table, const checksums_t *checksums, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_WRITE, error);
    int64_t number = jobs_mark_ended(&t, id, JOB_SUCCEEDED, nullptr);
    if (number == 0)
        return transaction_end(&t);
    results_put(&t, number, result);
    json_t *stored_result = results_read(&t, id);
    checksums_put(&t, id, stored_result, checksums);
    json_decref(stored_result);
    sql_run(&t,
            "UPDATE jobs SET has_table = ?2, stored_bytes = ?3 + "
            "(SELECT length(document) FROM results WHERE job = ?1) WHERE number = ?1",
            SQL_VALUES(SQL_INTEGER(number), SQL_INTEGER(checksums != nullptr),
                       SQL_INTEGER(checksums != nullptr ? checksums->file_bytes : 0)));
    if (checksums != nullptr)
        store_add_file(store, &t, table, STORE_TABLES, id);
    status_t status = transaction_end(&t);
    if (status != STATUS_OK)
        files_remove(store_get_path(store, STORE_TABLES, id).text);
    return status;
}

status_t jobs_succeed(store_t *store, const char *id, const json_t *result, const char *table,
                      error_info_t *error)
{
    if (access(table, F_OK) != 0)
        return commit_success(store, id, result, table, nullptr, error);
    TRY(files_sync(table, error));
    checksums_t checksums;
    status_t status = checksums_compute(&checksums, table, error);
    if (status == STATUS_OK)
        status = commit_success(store, id, result, table, &checksums, error);
    checksums_free(&checksums);
    return status;
}

static status_t commit_abort(store_t *store, transaction_mode_t mode, const char *id,
                             const error_info_t *cause, const json_t *trace, error_info_t *error)
{
    transaction_t t = store_begin(store, mode, error);
    int64_t number = jobs_mark_ended(&t, id, cause == nullptr ? JOB_CANCELLED : JOB_FAILED, cause);
    if (number != 0)
        results_put_trace(&t, number, trace);
    return transaction_end(&t);
}

status_t jobs_abort(store_t *store, const char *id, const error_info_t *cause, const json_t *trace,
                    error_info_t *error)
{
    status_t status = commit_abort(store, TRANSACTION_DURABLE, id, cause, trace, error);
    if (status != ERR_IO)
        return status;
    database_checkpoint(store->database);
    return commit_abort(store, TRANSACTION_RECLAIM, id, cause, nullptr, error);
}

status_t jobs_preempt(store_t *store, const char *id, double cpu_seconds, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_WRITE, error);
    sql_run(&t,
            "UPDATE jobs SET state = 'queued', started_at = NULL, cpu_seconds = ?2 "
            "WHERE id = ?1 AND state = 'running'",
            SQL_VALUES(SQL_TEXT(id), SQL_INTEGER(ceil(cpu_seconds))));
    return transaction_end(&t);
}

status_t jobs_requeue(store_t *store, bool crashed, error_info_t *error)
{
    static const error_info_t cause = {
        .message = "the service died twice while running this job, so it was not run "
                   "again: submit it again, and tell the administrator if this recurs"};
    transaction_t t = store_begin(store, TRANSACTION_RECLAIM, error);
    json_t *jobs = sql_get_rows(&t,
                                "UPDATE jobs SET state = 'queued', crashes = crashes + ?1 "
                                "WHERE state = 'running' RETURNING id, crashes",
                                SQL_VALUES(SQL_INTEGER(crashed)));
    for (size_t i = 0; i < json_array_size(jobs); i++)
        if (row_get_integer(json_array_get(jobs, i), "crashes") >= JOBS_MAX_CRASHES)
            jobs_mark_ended(&t, row_get_text(json_array_get(jobs, i), "id"), JOB_FAILED, &cause);
    json_decref(jobs);
    return transaction_end(&t);
}

status_t jobs_list_queued(store_t *store, json_t **jobs, error_info_t *error)
{
    static const char sql[] =
        "SELECT id, owner, admin AS 'admin:bool', spec AS 'spec:json', crashes, cpu_seconds, "
        "memory_bytes FROM jobs JOIN users ON users.name = owner WHERE state = 'queued' "
        "ORDER BY started_at IS NULL, number";
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    return transaction_end_with_result(&t, sql_get_rows(&t, sql, SQL_NO_VALUES), jobs);
}

status_t jobs_count(store_t *store, json_t **counts, error_info_t *error)
{
    static const char sql[] =
        "SELECT column1 AS state, (SELECT count(*) FROM jobs WHERE state = column1) AS count "
        "FROM (VALUES ('queued'), ('running'), ('succeeded'), ('failed'), ('cancelled'))";
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    return transaction_end_with_result(&t, sql_get_rows(&t, sql, SQL_NO_VALUES), counts);
}
