/* The queued and running jobs, each of the latter on a thread of its own. The store has each change
 * before any watcher sees it, and the queue is rebuilt from the store at every start. */
#pragma once

#include "service/job_process.h"
#include "store/jobs.h"

typedef struct scheduler scheduler_t;

/* Queues the store's unfinished jobs, and starts those that may run. Whatever the result, end with
 * scheduler_stop() and scheduler_free(), which take nullptr. */
status_t scheduler_start(scheduler_t **out, store_t *store, const config_t *config,
                         error_info_t *error);

/* Gives running jobs a second to finish, puts the rest back in the store's queue, and wakes every
 * watcher. */
void scheduler_stop(scheduler_t *self);
void scheduler_free(scheduler_t *self);

/* Call about once a second. Requeues a job that has exceeded its time in the quick slot. */
void scheduler_supervise(scheduler_t *self);

/* The threads that a job would get if it started now. */
size_t scheduler_estimate_threads(scheduler_t *self);

/* As jobs_add(). ERR_LIMIT if the owner has too many waiting. If the job starts at once on this
 * machine, it takes over `*process`, which checked it, and sets that to nullptr. */
status_t scheduler_submit(scheduler_t *self, const new_job_t *job, job_process_t **process,
                          bool *added, error_info_t *error);

status_t scheduler_cancel(scheduler_t *self, const char *id, error_info_t *error);

/* Stops or dequeues a job that the store has already marked as ended. */
void scheduler_withdraw(scheduler_t *self, const char *id);

/* A new reference, or nullptr if the job has ended. */
task_t *scheduler_find(scheduler_t *self, const char *id);

/* Makes a row of jobs_catalogue into the API's Job. */
void scheduler_describe(scheduler_t *self, json_t *job);
