#include "service/scheduler.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"
#include "service/clock.h"
#include "service/executor.h"
#include "service/job_directory.h"
#include "service/log.h"
#include "service/queue.h"

static constexpr double FINISH_GRACE_S = 1;
static constexpr double RECORD_RETRY_S = 1;

struct scheduler {
    store_t *store;
    const config_t *config;
    const executor_t *executor;
    atomic_bool shutting_down; /* running jobs are being stopped, to run again at the next start */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t run_ended;
    queue_t queue; /* holds a reference to each of its tasks */
    bool draining; /* no job is accepted or started */
};

typedef struct {
    scheduler_t *scheduler;
    task_t *task;
    size_t thread_count;
} worker_t;

static void release_job(scheduler_t *self, const char *id)
{
    if (self->executor->release != nullptr)
        self->executor->release(self->config, id, stop_condition_from_flag(&self->shutting_down));
}

/* Retries, since the job would otherwise be shown as running for ever. */
static void record_failure(scheduler_t *self, task_t *task, error_info_t *cause)
{
    log_line("job %s failed: %s", task->id.text, cause->message);
    error_info_t error;
    json_t *job = nullptr, *trace = task_get_trace(task, 0);
    if (catalogue_get(self->store, &jobs_catalogue, &task->owner, task->id.text, &job, &error) ==
        STATUS_OK)
        job_directory_name_datasets(cause, json_object_get(job, "datasets"));
    while (jobs_abort(self->store, task->id.text, cause, trace, &error) != STATUS_OK) {
        log_line("job %s: cannot record its failure: %s", task->id.text, error.message);
        if (task_wait(task, RECORD_RETRY_S) || self->shutting_down)
            break;
    }
    json_decref(trace);
    json_decref(job);
}

static status_t execute_task(const worker_t *worker, error_info_t *error)
{
    scheduler_t *self = worker->scheduler;
    task_t *task = worker->task;
    TRY(jobs_start(self->store, task->id.text, error));
    task_start(task);
    path_t table = store_make_scratch_path(self->store);
    job_execution_t execution = {self->store, self->config, task, worker->thread_count, table.text};
    json_t *result = nullptr;
    status_t status = self->executor->run(&execution, &result, error);
    if (status == STATUS_OK)
        status = jobs_succeed(self->store, task->id.text, result, table.text, error);
    json_decref(result);
    files_remove(table.text);
    return status;
}

/* Stores the outcome of a run. True if the job was preempted, and is queued again in the store. */
static bool run_task(const worker_t *worker)
{
    scheduler_t *self = worker->scheduler;
    task_t *task = worker->task;
    double start_s = clock_get_seconds();
    error_info_t error;
    status_t status = execute_task(worker, &error);
    double seconds = clock_get_seconds() - start_s;
    job_process_free(task->process);
    task->process = nullptr;
    pthread_mutex_lock(&self->lock);
    auto reason = task->stop_reason;
    pthread_mutex_unlock(&self->lock);

    if (status != STATUS_OK && reason == STOP_SHUTDOWN)
        return false;
    if (status != STATUS_OK && reason == STOP_PREEMPTED &&
        jobs_preempt(self->store, task->id.text, seconds, &error) == STATUS_OK) {
        log_line("job %s exceeded its time in the quick slot, and is queued again", task->id.text);
        task_requeue(task);
        return true;
    }
    if (status != STATUS_OK && reason != STOP_WITHDRAWN)
        record_failure(self, task, &error);
    if (status == STATUS_OK && reason != STOP_WITHDRAWN)
        log_line("job %s succeeded: user=%s seconds=%.3f", task->id.text, task->owner.name,
                 seconds);
    task_end(task);
    release_job(self, task->id.text);
    return false;
}

static void start_tasks(scheduler_t *self);

static void *run_worker(void *context)
{
    worker_t worker = *(worker_t *)context;
    free(context);
    scheduler_t *self = worker.scheduler;
    task_t *task = worker.task;
    bool requeued = run_task(&worker);
    pthread_mutex_lock(&self->lock);
    if (requeued && task->stop_reason == STOP_PREEMPTED) {
        task->location = TASK_WAITING;
        task->stop_reason = STOP_NONE;
        task->stop = false;
    } else {
        queue_remove(&self->queue, task);
        task_end(task);
        task_release(task);
    }
    start_tasks(self);
    pthread_cond_broadcast(&self->run_ended);
    pthread_mutex_unlock(&self->lock);
    return nullptr;
}

/* With the lock held. If a thread cannot start, scheduler_supervise() tries again. */
static void start_tasks(scheduler_t *self)
{
    for (task_t *task;
         !self->draining && (task = queue_take(&self->queue, clock_get_seconds())) != nullptr;) {
        worker_t *worker = malloc(sizeof *worker);
        if (worker != nullptr)
            *worker = (worker_t){self, task,
                                 queue_choose_threads(&self->queue, 0, parallel_count_cores())};
        pthread_t thread;
        if (worker == nullptr || pthread_create(&thread, nullptr, run_worker, worker) != 0) {
            free(worker);
            task->location = TASK_WAITING;
            return;
        }
        pthread_detach(thread);
    }
}

static status_t load_queue(scheduler_t *self, error_info_t *error)
{
    json_t *jobs = nullptr;
    TRY(jobs_requeue(self->store, !self->executor->remote, error));
    TRY(jobs_list_queued(self->store, &jobs, error));
    status_t status = STATUS_OK;
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        user_t owner = user_from_row(job, "owner");
        job_cost_t cost = {.memory_bytes = (uint64_t)row_get_integer(job, "memory_bytes"),
                           .cpu_seconds = (double)row_get_integer(job, "cpu_seconds")};
        task_t *task =
            task_create(row_get_text(job, "id"), &owner, json_object_get(job, "spec"), cost);
        if (task == nullptr) {
            status = set_memory_error(error);
            break;
        }
        task->was_interrupted = row_get_integer(job, "crashes") > 0;
        task->location = TASK_WAITING;
        queue_add(&self->queue, task);
    }
    json_decref(jobs);
    return status;
}

static bool is_queued(void *context, const char *id)
{
    return queue_find(&((scheduler_t *)context)->queue, id, &(size_t){}) != nullptr;
}

status_t scheduler_start(scheduler_t **out, store_t *store, const config_t *config,
                         error_info_t *error)
{
    const executor_t *executor = nullptr;
    TRY(executor_find(&executor, config->executor, error));
    scheduler_t *self = *out = malloc(sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    *self = (scheduler_t){.store = store,
                          .config = config,
                          .executor = executor,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .queue.slots = config->workers};
    clock_init_condition(&self->run_ended);
    TRY(load_queue(self, error));
    if (executor->open != nullptr)
        TRY(executor->open(&(executor_start_t){config, is_queued, self}, error));
    scheduler_supervise(self);
    return STATUS_OK;
}

/* A remote job's wall time includes its wait in the cluster's queue, so it is not preempted. */
void scheduler_supervise(scheduler_t *self)
{
    pthread_mutex_lock(&self->lock);
    task_t *overdue =
        self->executor->remote ? nullptr : queue_find_overdue(&self->queue, clock_get_seconds());
    if (overdue != nullptr && overdue->stop_reason == STOP_NONE) {
        overdue->stop_reason = STOP_PREEMPTED;
        overdue->stop = true;
    }
    start_tasks(self);
    pthread_mutex_unlock(&self->lock);
}

size_t scheduler_estimate_threads(scheduler_t *self)
{
    pthread_mutex_lock(&self->lock);
    size_t thread_count = queue_choose_threads(&self->queue, 1, parallel_count_cores());
    pthread_mutex_unlock(&self->lock);
    return thread_count;
}

void scheduler_stop(scheduler_t *self)
{
    if (self == nullptr)
        return;
    pthread_mutex_lock(&self->lock);
    self->draining = true;
    double deadline = clock_get_seconds() + (self->executor->remote ? 0 : FINISH_GRACE_S);
    while (queue_count_running(&self->queue) > 0 &&
           clock_wait(&self->run_ended, &self->lock, deadline))
        continue;
    self->shutting_down = true;
    for (task_t *task = self->queue.first; task != nullptr; task = task->next) {
        if (task->stop_reason != STOP_WITHDRAWN && task->location == TASK_RUNNING)
            task->stop_reason = STOP_SHUTDOWN;
        task->stop = true;
    }
    while (queue_count_running(&self->queue) > 0)
        pthread_cond_wait(&self->run_ended, &self->lock);
    for (task_t *task = self->queue.first; task != nullptr; task = task->next)
        task_end(task);
    pthread_mutex_unlock(&self->lock);

    error_info_t error;
    if (jobs_requeue(self->store, false, &error) != STATUS_OK)
        log_line("cannot queue the running jobs again: %s", error.message);
}

void scheduler_free(scheduler_t *self)
{
    while (self != nullptr && self->queue.first != nullptr) {
        task_t *task = self->queue.first;
        queue_remove(&self->queue, task);
        task_release(task);
    }
    free(self);
}

/* The task is queued before it is stored, so the limit is exact and a stored job is never absent.
 */
static status_t add_held_task(scheduler_t *self, task_t *task, error_info_t *error)
{
    status_t status = STATUS_OK;
    pthread_mutex_lock(&self->lock);
    size_t waiting = queue_count_waiting(&self->queue, task->owner.name);
    if (self->draining)
        status = set_error(error, ERR_CANCELLED, "the service is stopping: try again shortly");
    else if (waiting >= self->config->max_queued_jobs)
        status = set_error(error, ERR_LIMIT,
                           "you have %zu jobs waiting, which is the limit (max_queued_jobs): let "
                           "some finish, or cancel them",
                           waiting);
    else
        queue_add(&self->queue, task_retain(task));
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* With the lock held. A job that must wait keeps no process, whose memory nothing would bound. */
static void start_submitted_task(scheduler_t *self, task_t *task, job_process_t **process)
{
    task->location = TASK_WAITING;
    task->process = self->executor->remote ? nullptr : *process;
    start_tasks(self);
    if (task->location != TASK_RUNNING)
        task->process = nullptr;
    else if (!self->executor->remote)
        *process = nullptr;
}

status_t scheduler_submit(scheduler_t *self, const new_job_t *job, job_process_t **process,
                          bool *added, error_info_t *error)
{
    task_t *task = task_create(job->id.text, &job->owner, job->spec, job->cost);
    if (task == nullptr)
        return set_memory_error(error);
    status_t status = add_held_task(self, task, error);
    if (status == STATUS_OK) {
        status = jobs_add(self->store, job, added, error);
        pthread_mutex_lock(&self->lock);
        if (status == STATUS_OK && *added && !task->stop) {
            start_submitted_task(self, task, process);
        } else {
            queue_remove(&self->queue, task);
            task_release(task);
        }
        pthread_mutex_unlock(&self->lock);
    }
    task_release(task);
    return status;
}

task_t *scheduler_find(scheduler_t *self, const char *id)
{
    pthread_mutex_lock(&self->lock);
    task_t *task = queue_find(&self->queue, id, &(size_t){});
    if (task != nullptr)
        task_retain(task);
    pthread_mutex_unlock(&self->lock);
    return task;
}

/* A task that runs, or is still being submitted, is removed by the thread that has it. */
void scheduler_withdraw(scheduler_t *self, const char *id)
{
    task_t *task = scheduler_find(self, id);
    if (task == nullptr)
        return;
    pthread_mutex_lock(&self->lock);
    bool waiting = task->location == TASK_WAITING && task->stop_reason != STOP_WITHDRAWN;
    task->stop_reason = STOP_WITHDRAWN;
    task->stop = true;
    if (waiting)
        queue_remove(&self->queue, task);
    pthread_mutex_unlock(&self->lock);
    task_end(task);
    if (waiting) {
        release_job(self, id);
        task_release(task);
    }
    task_release(task);
}

status_t scheduler_cancel(scheduler_t *self, const char *id, error_info_t *error)
{
    task_t *task = scheduler_find(self, id);
    json_t *trace = task == nullptr ? nullptr : task_get_trace(task, 0);
    status_t status = jobs_abort(self->store, id, nullptr, trace, error);
    if (status == STATUS_OK)
        scheduler_withdraw(self, id);
    json_decref(trace);
    task_release(task);
    return status;
}

void scheduler_describe(scheduler_t *self, json_t *job)
{
    const char *state = row_get_text(job, "state");
    bool queued = strcmp(state, "queued") == 0;
    size_t position = 0;
    json_t *progress = nullptr;
    if (!jobs_has_ended(job)) {
        pthread_mutex_lock(&self->lock);
        task_t *task = queue_find(&self->queue, row_get_text(job, "id"), &position);
        if (task != nullptr)
            progress = task_get_progress(task);
        pthread_mutex_unlock(&self->lock);
    }
    /* A running job without a task has finished since its row was read. */
    bool done = strcmp(state, "succeeded") == 0 || strcmp(state, "running") == 0;
    if (progress == nullptr)
        progress = json_pack("{ss si sn}", "stage", state, "fraction", done, "seconds_left");
    json_object_set_new(job, "queue_position",
                        queued ? json_integer((json_int_t)max_size(position, 1)) : json_null());
    json_object_set_new(job, "progress", progress);
}
