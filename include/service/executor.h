/* Where jobs run: in child processes on this machine, or on a cluster. */
#pragma once

#include "service/job_process.h"

typedef struct {
    store_t *store;
    const config_t *config;
    task_t *task; /* receives the job's events; its `stop` flag ends the run */
    size_t thread_count;
    const char *table_path; /* where to leave the job's table, if it has one */
} job_execution_t;

typedef struct {
    const config_t *config;
    bool (*is_queued)(void *context, const char *id);
    void *context;
} executor_start_t;

/* Only run() is required. */
typedef struct {
    const char *name;
    bool remote; /* its jobs go on without the daemon */

    /* Checks the settings, and releases what is left of each job that is no longer queued. */
    status_t (*open)(const executor_start_t *start, error_info_t *error);

    /* Blocks until the job ends. It resumes a remote job that it finds under way. */
    status_t (*run)(const job_execution_t *execution, json_t **result, error_info_t *error);

    /* Called once a job's outcome is stored: stops what still runs, and removes what is left. If it
     * fails or is stopped, the next open() tries again. */
    void (*release)(const config_t *config, const char *id, stop_condition_t stop);
} executor_t;

extern const executor_t pool_executor, slurm_executor;

status_t executor_find(const executor_t **executor, const char *name, error_info_t *error);
