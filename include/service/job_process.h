/* A job in a child process on this machine. The process enforces the limits on memory and time, and
 * killing it cancels the job at any stage. Whatever it does, the daemon goes on.
 *
 * It reads its inputs, checks the request, and pauses. So the process that checks a submission also
 * runs the job, if a worker is free, and the inputs are read once. */
#pragma once

#include "service/child.h"
#include "service/config.h"
#include "service/task.h"

typedef struct job_process job_process_t;

typedef struct {
    store_t *store;
    const config_t *config;
    const user_t *owner;
    const json_t *spec;
    size_t thread_count; /* lowered to 1 if the job would otherwise exceed max_job_memory */
    stop_condition_t stop;
} job_process_request_t;

/* Returns once the checks have passed, with the job's estimated cost. job_process_free() takes
 * whatever this leaves, nullptr included. */
status_t job_process_start(job_process_t **out, const job_process_request_t *request,
                           job_cost_t *cost, error_info_t *error);

/* Resumes the process, and passes its events to `task` until it ends or task->stop is set. */
status_t job_process_finish(job_process_t *self, task_t *task, json_t **result,
                            const char *table_path, error_info_t *error);

/* Kills the process if it still runs, and removes its directory. */
void job_process_free(job_process_t *self);
