/* A job that has not ended: what it is doing now, for its watchers. */
#pragma once

#include <stdatomic.h>

#include "stages/host.h"
#include "store/users.h"

/* How much of a task a watcher has seen. Start from zero. */
typedef struct {
    size_t trace_rows;
    uint64_t progress, curve;
    bool started;
} task_cursor_t;

/* Counted by reference, and safe to share between threads. */
typedef struct task {
    store_id_t id;
    user_t owner;
    json_t *spec;
    job_cost_t cost;
    bool was_interrupted; /* it was running when the daemon died */
    atomic_bool stop;     /* asks the executor to end the run */

    /* Guarded by the scheduler's lock. */
    struct task *next;
    uint64_t turn;
    enum { TASK_HELD, TASK_WAITING, TASK_RUNNING } location;
    enum { STOP_NONE, STOP_PREEMPTED, STOP_WITHDRAWN, STOP_SHUTDOWN } stop_reason;
    bool in_quick_slot;
    double taken_s; /* when it left the queue */

    /* The paused process that checked the job, until the executor takes it over; or nullptr. */
    struct job_process *process;

    /* Private to task.c. */
    atomic_size_t references;
    pthread_mutex_t lock;
    pthread_cond_t changed, finished;
    task_cursor_t now;
    size_t attempt_trace_rows; /* received from the current attempt */
    bool ended;
    double started_s, fraction;
    char stage[80];
    json_t *trace, *curves; /* `curves` is keyed by population name */
} task_t;

/* Copies the spec. nullptr if there is no memory. */
task_t *task_create(const char *id, const user_t *owner, const json_t *spec, job_cost_t cost);
task_t *task_retain(task_t *self);
void task_release(task_t *self); /* takes nullptr */

/* Call at each attempt to run the job. Trace rows that an earlier attempt gave are not repeated. */
void task_start(task_t *self);
void task_requeue(task_t *self);

/* Replaces the stage, and keeps the fraction. */
void task_set_stage(task_t *self, const char *stage);

/* Records one of job_host_t's events. */
void task_record_event(task_t *self, const char *type, const json_t *event);

/* Call once the store has the outcome, or when the daemon stops. */
void task_end(task_t *self);

/* True if the task ends within the time. */
bool task_wait(task_t *self, double seconds);

/* The API's Progress; a new reference. */
json_t *task_get_progress(task_t *self);

/* The rows so far, after the first `offset`; a new reference. */
json_t *task_get_trace(task_t *self, size_t offset);

/* An array with the latest curve event of each population; a new reference. */
json_t *task_get_curves(task_t *self);

/* Each pointer is a new reference, or nullptr if that has not changed. */
typedef struct {
    json_t *trace, *progress, *curves;
    bool started, ended;
} task_update_t;

/* Waits up to `seconds` for something that `cursor` has not seen, and advances it. */
task_update_t task_get_update(task_t *self, task_cursor_t *cursor, double seconds);
