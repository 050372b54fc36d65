/* Jobs and their changes of state. A job that has ended, or is gone, ignores further changes. */
#pragma once

#include "stages/host.h"
#include "store/catalogue.h"

static constexpr int JOBS_MAX_CRASHES = 2;

/* Rows are the API's Job, without "progress" and "queue_position". */
extern const catalogue_t jobs_catalogue;

bool jobs_has_ended(const json_t *row);

typedef struct {
    store_id_t id;
    user_t owner;
    const char *name;
    const char *idempotency_key; /* or nullptr */
    const json_t *spec;
    const json_t *datasets; /* [{"id", "name"}] */
    const json_t *inputs;   /* the ids of the datasets and jobs that it reads */
    job_cost_t cost;
} new_job_t;

/* Queues a job, durably; `added` is false if its owner has already used its key. */
status_t jobs_add(store_t *store, const new_job_t *job, bool *added, error_info_t *error);

/* {"id", "spec"} of the job submitted with this key, or nullptr. */
status_t jobs_find_key(store_t *store, const char *owner, const char *key, json_t **job,
                       error_info_t *error);

status_t jobs_start(store_t *store, const char *id, error_info_t *error);

/* `table` is a scratch file, which is taken over if it exists. */
status_t jobs_succeed(store_t *store, const char *id, const json_t *result, const char *table,
                      error_info_t *error);

typedef enum { JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED } job_outcome_t;

/* Returns the job's number, or 0 if it had already ended. `cause` may be nullptr. */
int64_t jobs_mark_ended(transaction_t *t, const char *id, job_outcome_t outcome,
                        const error_info_t *cause);

/* Ends a job as failed, or as cancelled if `cause` is nullptr. `trace` may be nullptr, and is
 * dropped if the disk has no space for it. */
status_t jobs_abort(store_t *store, const char *id, const error_info_t *cause, const json_t *trace,
                    error_info_t *error);

/* Puts one running job back in the queue, with a new estimate of its processor time. */
status_t jobs_preempt(store_t *store, const char *id, double cpu_seconds, error_info_t *error);

/* Puts running jobs back in the queue. If `crashed`, they may have been the cause: each counts
 * the crash, and fails at JOBS_MAX_CRASHES. */
status_t jobs_requeue(store_t *store, bool crashed, error_info_t *error);

/* The queued jobs, those that have run before first, as an array of
 * {"id", "owner", "admin", "spec", "crashes", "cpu_seconds", "memory_bytes"}. */
status_t jobs_list_queued(store_t *store, json_t **jobs, error_info_t *error);

/* An array of {"state", "count"}, for every state. */
status_t jobs_count(store_t *store, json_t **counts, error_info_t *error);
