/* Parallel tasks that run in short steps, so that the job can be cancelled during any of them. */
#pragma once

#include "base/monitor.h"

/* A worker runs one task at a time, so its scratch may hold the task's state between steps. */
typedef struct {
    void *context;
    size_t task_count, worker_count;
    void (*start)(void *context, size_t task, size_t worker);

    /* Does a few milliseconds of work, and sets the fraction of the task done: 1 when complete. */
    status_t (*step)(void *context, size_t task, size_t worker, double *fraction,
                     error_info_t *error);

    const monitor_t *monitor;
    const char *stage;
    double first_fraction, last_fraction; /* the range of progress to report */
} task_set_t;

/* `worker_count` is at most PARALLEL_MAX_THREADS. */
status_t task_set_run(const task_set_t *tasks, error_info_t *error);
