#include "store/removal.h"

#include <inttypes.h>

#include "store/jobs.h"
#include "store/recovery.h"

static constexpr int TRACE_ROWS_PER_STEP = 1000; /* far fewer than fill the log's reserve */

#define FROM_DEPENDENT_JOBS                                                                        \
    " FROM jobs WHERE state IN ('queued', 'running') "                                             \
    "AND ?1 IN (SELECT value FROM json_each(inputs))"

typedef struct {
    store_t *store;
    const catalogue_t *catalogue;
    const char *id;
    bool force;
} removal_t;

static void reject_if_needed(const removal_t *self, transaction_t *t)
{
    json_t *usage =
        sql_get_row(t,
                    "SELECT sum(job_count) AS job_count, "
                    "group_concat(job_count || ' of ' || owner, ', ') AS owners FROM "
                    "(SELECT owner, count(*) AS job_count" FROM_DEPENDENT_JOBS " GROUP BY owner)",
                    SQL_VALUES(SQL_TEXT(self->id)));
    int64_t job_count = row_get_integer(usage, "job_count");
    if (job_count > 0)
        t->status = set_error(t->error, ERR_INPUT,
                              "%" PRId64 " queued or running %s this %s (%.400s): wait for %s, or "
                              "cancel %s by deleting with ?force=true",
                              job_count, job_count == 1 ? "job needs" : "jobs need",
                              self->catalogue->noun, row_get_text(usage, "owners"),
                              job_count == 1 ? "it" : "them", job_count == 1 ? "it" : "them");
    json_decref(usage);
}

static status_t delete_rows(const removal_t *self, transaction_mode_t mode, json_t **cancelled_jobs,
                            error_info_t *error)
{
    transaction_t t = store_begin(self->store, mode, error);
    if (!self->force)
        reject_if_needed(self, &t);
    json_t *jobs =
        sql_get_rows(&t, "SELECT id" FROM_DEPENDENT_JOBS, SQL_VALUES(SQL_TEXT(self->id)));
    json_t *item = sql_get_row(&t, self->catalogue->remove, SQL_VALUES(SQL_TEXT(self->id)));
    if (item != nullptr) {
        sql_run(&t, "INSERT OR IGNORE INTO removals VALUES (?1, ?2)",
                SQL_VALUES(SQL_TEXT(self->catalogue->subdirectory),
                           SQL_TEXT(row_get_text(item, "file"))));
        error_info_t cause;
        error_info_set(&cause, "", "it was cancelled because its input, the %s \"%s\", was deleted",
                       self->catalogue->noun, row_get_text(item, "name"));
        for (size_t i = 0; i < json_array_size(jobs); i++)
            jobs_mark_ended(&t, row_get_text(json_array_get(jobs, i), "id"), JOB_CANCELLED, &cause);
    }
    json_decref(item);
    return transaction_end_with_result(&t, jobs, cancelled_jobs);
}

/* Overwriting a large item takes as much log as the item has bytes. So this does it in steps, after
 * which the rows can be deleted without being overwritten. */
static status_t erase_in_steps(const removal_t *self, error_info_t *error)
{
    database_t *database = self->store->database;
    for (bool has_trace = true; has_trace;) {
        database_checkpoint(database);
        transaction_t t = store_begin(self->store, TRANSACTION_RECLAIM, error);
        has_trace =
            sql_run(&t,
                    "DELETE FROM trace WHERE (job, number) IN (SELECT job, number FROM trace "
                    "WHERE job = (SELECT number FROM jobs WHERE id = ?1) LIMIT ?2)",
                    SQL_VALUES(SQL_TEXT(self->id), SQL_INTEGER(TRACE_ROWS_PER_STEP)));
        TRY(transaction_end(&t));
    }
    const catalogue_t *catalogue = self->catalogue;
    transaction_t t = store_begin(self->store, TRANSACTION_READ, error);
    int64_t rowid =
        sql_get_integer(&t, catalogue->document.find_rowid, SQL_VALUES(SQL_TEXT(self->id)));
    TRY(transaction_end(&t));
    return rowid == 0 ? STATUS_OK
                      : database_erase_value(database, catalogue->document.table,
                                             catalogue->document.column, rowid, error);
}

status_t removal_delete_item(store_t *store, const catalogue_t *catalogue, const char *id,
                             bool force, json_t **cancelled_jobs, error_info_t *error)
{
    const removal_t self = {store, catalogue, id, force};
    pthread_mutex_lock(&store->files_lock);
    status_t status = delete_rows(&self, TRANSACTION_RECLAIM, cancelled_jobs, error);
    if (status == ERR_IO) {
        status = erase_in_steps(&self, error);
        database_checkpoint(store->database);
        if (status == STATUS_OK)
            status = delete_rows(&self, TRANSACTION_RECLAIM_ERASED, cancelled_jobs, error);
    }
    /* If the second attempt fails too, the next deletion or start removes the files. */
    error_info_t ignored;
    if (status == STATUS_OK && recovery_apply_removals(store, &ignored) != STATUS_OK) {
        database_checkpoint(store->database);
        (void)recovery_apply_removals(store, &ignored);
    }
    pthread_mutex_unlock(&store->files_lock);
    if (status == STATUS_OK)
        database_scrub(store->database);
    return status;
}
