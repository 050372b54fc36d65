/* Runs within a run, one for each population, that may work in parallel. Each has its own arena,
 * findings, history and result object, and shares the parent's inputs. Their events reach the
 * parent's host one at a time, from any thread. */
#pragma once

#include <pthread.h>

#include "stages/run.h"

typedef struct subrun_set subrun_set_t;

typedef struct {
    run_t run;
    status_t status; /* of the last task; after a failure, later tasks are skipped */
    error_info_t error;

    subrun_set_t *set;
    job_host_t host;
    double fraction; /* of the current task */
} subrun_t;

struct subrun_set {
    size_t count;
    subrun_t *item;

    run_t *parent;
    pthread_mutex_t lock;
    double fraction_sum;
};

/* Each result starts as {"name"}. The names must outlive the parent's findings.
 * subrun_set_free() is safe afterwards, whatever the status. */
status_t subrun_set_init(subrun_set_t *self, run_t *parent, const char *const *name, size_t count,
                         error_info_t *error);
void subrun_set_free(subrun_set_t *self);

typedef status_t subrun_task_t(void *context, run_t *run, size_t index, error_info_t *error);

/* Runs `task` for each subrun that has not failed, in `fraction` of the parent's remaining work.
 * A failure stays with its subrun, except for cancellation and exhausted memory. */
status_t subrun_set_run(subrun_set_t *self, double fraction, subrun_task_t *task, void *context,
                        error_info_t *error);

/* Moves the subruns' findings and traces to the parent, in order. */
void subrun_set_join(subrun_set_t *self);
