#include "service/job_process.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "service/job_directory.h"
#include "service/job_protocol.h"

struct job_process {
    path_t directory;
    child_t *child;
    job_events_t events;
};

/* For a process whose output has ended. */
static status_t get_exit_status(job_process_t *self, error_info_t *error)
{
    child_outcome_t outcome;
    TRY(child_wait(self->child, &outcome, error));
    if (self->events.status != STATUS_OK) {
        *error = self->events.error;
        return self->events.status;
    }
    if (outcome.signal == SIGKILL)
        return set_error(error, ERR_MEMORY,
                         "the job's process was killed, probably because the machine ran out of "
                         "memory: submit it again, or choose fewer samples or a region");
    if (outcome.signal != 0)
        return set_error(error, ERR_INTERNAL, "the job's process was terminated by SIG%s. %s",
                         sigabbrev_np(outcome.signal), outcome.errors);
    if (outcome.exit_code != 0 || !self->events.is_done)
        return set_error(error, ERR_INTERNAL, "the job's process exited with status %d. %s",
                         outcome.exit_code, outcome.errors);
    return STATUS_OK;
}

/* Until the process pauses or ends. */
static status_t read_events(job_process_t *self, stop_condition_t stop, error_info_t *error)
{
    for (self->events.is_checked = false; !self->events.is_checked;) {
        const char *line = nullptr;
        TRY(child_read_line(self->child, stop, &line, error));
        if (line == nullptr)
            return get_exit_status(self, error);
        job_events_parse_line(&self->events, line);
    }
    return STATUS_OK;
}

static status_t run_checks(job_process_t *self, const job_process_request_t *request,
                           size_t thread_count, error_info_t *error)
{
    char threads[32];
    snprintf(threads, sizeof threads, "--threads=%zu", thread_count);
    job_command_line_t command_line;
    job_command_line_init(&command_line, "escapement", request->config);
    job_command_line_append(&command_line, threads);
    job_command_line_append(&command_line, "--pause");
    child_command_t command = {.program = CHILD_SELF,
                               .argv = command_line.argv,
                               .directory = self->directory.text,
                               .nice = (int)request->config->worker_nice};
    child_free(self->child);
    self->events = (job_events_t){};
    TRY(child_start(&self->child, &command, error));
    return read_events(self, request->stop, error);
}

status_t job_process_start(job_process_t **out, const job_process_request_t *request,
                           job_cost_t *cost, error_info_t *error)
{
    job_process_t *self = *out = malloc(sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    *self = (job_process_t){.directory = store_make_scratch_path(request->store)};
    TRY(job_directory_create(self->directory.text, request->store, request->owner, request->spec,
                             error));
    TRY(run_checks(self, request, request->thread_count, error));
    uint64_t limit = request->config->max_job_memory_bytes;
    if (self->events.cost.memory_bytes > limit && request->thread_count > 1)
        TRY(run_checks(self, request, 1, error));
    *cost = self->events.cost;
    if (cost->memory_bytes > limit)
        return set_error(error, ERR_LIMIT,
                         "the job needs about %s of memory and the limit is %s (max_job_memory): "
                         "choose fewer samples, or a region",
                         config_format_size(cost->memory_bytes).text,
                         config_format_size(limit).text);
    return STATUS_OK;
}

status_t job_process_finish(job_process_t *self, task_t *task, json_t **result,
                            const char *table_path, error_info_t *error)
{
    self->events.task = task;
    child_close_input(self->child);
    TRY(read_events(self, stop_condition_from_flag(&task->stop), error));
    return job_directory_collect(self->directory.text, result, table_path, error);
}

void job_process_free(job_process_t *self)
{
    if (self == nullptr)
        return;
    child_free(self->child);
    files_remove(self->directory.text);
    free(self);
}
