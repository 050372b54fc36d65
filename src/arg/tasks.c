#include "arg/tasks.h"

#include <stdatomic.h>
#include <time.h>

#include "base/isa.h"
#include "base/parallel.h"

static constexpr double ROUND_SECONDS = 0.1;

typedef struct {
    bool is_busy;
    size_t task;
    double fraction;
    status_t status;
    error_info_t error;
} worker_t;

typedef struct {
    const task_set_t *tasks;
    atomic_size_t next_task, completed_count;
    double deadline;
    worker_t worker[PARALLEL_MAX_THREADS];
} scheduler_t;

static double read_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The clock decides only when the monitor is polled, never a result. */
static void run_round(void *context, size_t index, size_t)
{
    scheduler_t *self = context;
    const task_set_t *tasks = self->tasks;
    worker_t *worker = &self->worker[index];
    const unsigned saved = isa_flush_denormals();
    do {
        if (!worker->is_busy) {
            worker->task = self->next_task++;
            if (worker->task >= tasks->task_count)
                break;
            tasks->start(tasks->context, worker->task, index);
        }
        worker->status =
            tasks->step(tasks->context, worker->task, index, &worker->fraction, &worker->error);
        worker->is_busy = worker->fraction < 1;
        self->completed_count += !worker->is_busy;
    } while (worker->status == STATUS_OK && read_clock() < self->deadline);
    isa_restore_denormals(saved);
}

status_t task_set_run(const task_set_t *tasks, error_info_t *error)
{
    scheduler_t self = {.tasks = tasks};
    while (self.completed_count < tasks->task_count) {
        self.deadline = read_clock() + ROUND_SECONDS;
        parallel_for(tasks->worker_count, tasks->worker_count, run_round, &self);
        double done = (double)self.completed_count;
        for (size_t i = 0; i < tasks->worker_count; i++) {
            if (self.worker[i].status != STATUS_OK) {
                *error = self.worker[i].error;
                return self.worker[i].status;
            }
            done += self.worker[i].is_busy ? self.worker[i].fraction : 0;
        }
        const double range = tasks->last_fraction - tasks->first_fraction;
        TRY(monitor_progress(tasks->monitor, tasks->stage,
                             tasks->first_fraction + range * done / (double)tasks->task_count,
                             error));
    }
    return STATUS_OK;
}
