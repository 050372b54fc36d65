/* Which job runs next. It only decides: the caller locks it and runs the jobs.
 *
 * Users take turns. A new job gets the turn after its owner's last, or the next turn if the owner
 * has none, so a newcomer waits behind at most two jobs of each other user. */
#pragma once

#include "service/task.h"

static constexpr int QUEUE_QUICK_SECONDS = 5; /* of estimated processor time */
static constexpr int QUEUE_QUICK_TIMEOUT_S =
    10; /* of wall time, after which a job counts as long */

/* Zero-initialise, and set `slots`. It does not own the tasks. */
typedef struct {
    size_t slots;
    task_t *first; /* by turn, running tasks among them */
    uint64_t turn; /* of the last task to start in order */
} queue_t;

/* The task is not taken while its location is TASK_HELD. */
void queue_add(queue_t *self, task_t *task);
void queue_remove(queue_t *self, task_t *task);

/* Marks the next task as running, or gives nullptr. When long jobs fill every slot, one quick job
 * may run beside them. No two interrupted jobs run together, so that a second crash counts against
 * only one. `now_s` is the current time. */
task_t *queue_take(queue_t *self, double now_s);

/* Reclassifies the quick jobs that have run for over QUEUE_QUICK_TIMEOUT_S as long. Returns the one
 * among them that runs beside a full set of slots, which must be requeued; or nullptr. */
task_t *queue_find_overdue(queue_t *self, double now_s);

/* nullptr if it is not here. `position` is 1 for the next to start, and 0 if it runs. */
task_t *queue_find(const queue_t *self, const char *id, size_t *position);

/* The tasks that have not started: one user's, or everyone's if `owner` is nullptr. */
size_t queue_count_waiting(const queue_t *self, const char *owner);
size_t queue_count_running(const queue_t *self);

/* The threads for a task: the cores, divided among the jobs that can run now. `arriving_count` jobs
 * are counted although they have not been added yet. */
size_t queue_choose_threads(const queue_t *self, size_t arriving_count, size_t cores);
