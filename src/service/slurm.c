/* The Slurm executor. Each job gets a directory that the nodes share. A node runs `escapement run`
 * there, and the daemon reads its events as they are appended to a file. */
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/parallel.h"
#include "service/clock.h"
#include "service/job_directory.h"
#include "service/job_protocol.h"
#include "service/log.h"
#include "service/slurm_client.h"

#define EVENTS_FILE "events.jsonl"

#define STAGE_PENDING "waiting for Slurm"
#define STAGE_SUBMIT_LIMIT "waiting for Slurm: its submit limit is reached"
#define STAGE_UNREACHABLE "waiting for Slurm: it does not answer"

static constexpr int EVENT_POLL_MS = 100;
static constexpr double MIN_QUERY_INTERVAL_S = 1;
static constexpr double MAX_QUERY_INTERVAL_S = 30;
static constexpr double QUERY_INTERVAL_FRACTION = 0.1; /* of the time followed so far */
static constexpr double MIN_BACKOFF_S = 2;
static constexpr double MAX_BACKOFF_S = 300;

/* The memory requested is the estimate with these margins, doubled after each lost attempt. */
static constexpr double MEMORY_MARGIN = 1.5;
static constexpr double SPARE_MEMORY_BYTES = 256 << 20;

static_assert(PARALLEL_MAX_THREADS == 64, "job_script has this limit");
static const char job_script[] = "#!/bin/sh\n"
                                 "cpus=${SLURM_CPUS_PER_TASK:-1}\n"
                                 "exec \"$@\" --threads \"$((cpus < 64 ? cpus : 64))\"\n";

typedef struct {
    slurm_job_t job;
    task_t *task;
    job_events_t events;
    off_t events_offset;    /* of the next line */
    uint64_t attempt_count; /* of those that were lost or rejected */
    double backoff_s;
    error_info_t loss; /* why the last attempt gave no outcome */
} slurm_run_t;

static path_t get_file_path(const slurm_run_t *self, const char *name)
{
    return path_join(self->job.directory.text, name);
}

static bool has_outcome(const slurm_run_t *self)
{
    return self->events.is_done || self->events.status != STATUS_OK || self->task->stop;
}

/* Opens the file each time, which is what makes NFS show another machine's writes. Returns whether
 * there was a new event. */
static bool read_events(slurm_run_t *self)
{
    FILE *file = fopen(get_file_path(self, EVENTS_FILE).text, "re");
    if (file == nullptr)
        return false;
    char *line = nullptr;
    size_t capacity = 0;
    off_t first_offset = self->events_offset;
    fseeko(file, first_offset, SEEK_SET);
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';
         self->events_offset += length)
        job_events_parse_line(&self->events, line);
    free(line);
    fclose(file);
    if (self->events.status == ERR_IO) { /* a fault of the node, so another attempt may succeed */
        self->events.status = STATUS_OK;
        self->loss = self->events.error;
    }
    return self->events_offset > first_offset;
}

/* Tells the user that Slurm is unreachable, and fails the job once that has lasted too long. */
static void report_outage(slurm_run_t *self, double since_s, const error_info_t *cause)
{
    log_line("job %s: %s", self->task->id.text, cause->message);
    task_set_stage(self->task, STAGE_UNREACHABLE);
    uint64_t timeout_s = self->job.config->slurm_timeout_s;
    if (clock_get_seconds() - since_s >= (double)timeout_s)
        self->events.status =
            set_error(&self->events.error, ERR_INTERNAL,
                      "Slurm has not answered for %" PRIu64 " s (slurm_timeout): %s", timeout_s,
                      cause->message);
}

/* Until the job has an outcome, or Slurm no longer lists it. A job that writes events is known to
 * be running, even while squeue fails. */
static void follow_job(slurm_run_t *self)
{
    double start_s = clock_get_seconds(), query_at_s = start_s, last_contact_s = start_s;
    for (bool is_listed = true, in_outage = false; is_listed && !has_outcome(self);) {
        double now_s = clock_get_seconds();
        if (now_s >= query_at_s) {
            error_info_t error;
            status_t status = slurm_job_query(&self->job, &is_listed, &error);
            if (status == STATUS_OK && in_outage)
                task_set_stage(self->task, self->events_offset > 0 ? "running" : STAGE_PENDING);
            in_outage = status != STATUS_OK;
            is_listed |= in_outage;
            if (read_events(self) || !in_outage)
                last_contact_s = clock_get_seconds();
            if (in_outage && !has_outcome(self))
                report_outage(self, last_contact_s, &error);
            query_at_s =
                clock_get_seconds() +
                fmin(fmax((now_s - start_s) * QUERY_INTERVAL_FRACTION, MIN_QUERY_INTERVAL_S),
                     MAX_QUERY_INTERVAL_S);
        }
        poll(nullptr, 0, EVENT_POLL_MS);
        if (read_events(self))
            last_contact_s = clock_get_seconds();
    }
}

/* The last line of Slurm's log, such as a time limit, says most about a job that vanished. */
static void explain_loss(slurm_run_t *self)
{
    path_t log_path = get_file_path(self, SLURM_LOG_FILE);
    char *text = nullptr;
    if (access(log_path.text, F_OK) != 0) {
        error_info_set(&self->loss, "",
                       "it left no log: it was cancelled before it started, or its node cannot "
                       "write to slurm_directory as uid %u",
                       geteuid());
    } else if (files_read(log_path.text, &text, &(error_info_t){}) == STATUS_OK) {
        text[strlen(text) - 1] = '\0';
        const char *line = strrchr(text, '\n');
        error_info_set(&self->loss, "", "%s", line != nullptr ? line + 1 : text);
    }
    free(text);
}

static status_t submit_job(slurm_run_t *self, error_info_t *error)
{
    /* The daemon creates the file, because NFS would cache its absence. */
    TRY(files_write(get_file_path(self, EVENTS_FILE).text, "", error));
    files_remove(get_file_path(self, SLURM_LOG_FILE).text);
    self->events_offset = 0;
    const config_t *config = self->job.config;
    path_t program;
    TRY(slurm_find_program(config, &program, error));
    job_command_line_t command_line;
    job_command_line_init(&command_line, program.text, config);
    job_command_line_append(&command_line, "--events=" EVENTS_FILE);
    double estimate = ldexp((double)self->task->cost.memory_bytes, (int)self->attempt_count);
    double memory_bytes =
        MEMORY_MARGIN * fmin(estimate, (double)config->max_job_memory_bytes) + SPARE_MEMORY_BYTES;
    return slurm_job_submit(&self->job, (uint64_t)memory_bytes, command_line.argv, error);
}

/* sbatch prints "job submit limit" for every violation of a policy, after the limit's name if it
 * knows it: AssocMaxSubmitJobLimit passes with time, and QOSMaxWallDurationPerJobLimit does not. */
static bool is_submit_limit(const char *message)
{
    return strstr(message, "Submit") != nullptr || strstr(message, "temporarily") != nullptr ||
           (strstr(message, "job submit limit") != nullptr &&
            strstr(message, "error: QOS") == nullptr && strstr(message, "error: Assoc") == nullptr);
}

static bool is_unreachable(const char *message)
{
    return strcasestr(message, "unable to contact") != nullptr ||
           strstr(message, "timed out") != nullptr;
}

static void back_off(slurm_run_t *self)
{
    double deadline_s = clock_get_seconds() + self->backoff_s;
    while (!has_outcome(self) && clock_get_seconds() < deadline_s)
        poll(nullptr, 0, EVENT_POLL_MS);
    self->backoff_s = fmin(2 * self->backoff_s, MAX_BACKOFF_S);
}

/* Retries, with exponential backoff, while the cause is one that passes. */
static bool submit_until_accepted(slurm_run_t *self)
{
    for (double last_contact_s = clock_get_seconds(); !has_outcome(self); back_off(self)) {
        if (submit_job(self, &self->loss) == STATUS_OK)
            return true;
        if (is_submit_limit(self->loss.message)) {
            log_line("job %s: %s", self->task->id.text, self->loss.message);
            task_set_stage(self->task, STAGE_SUBMIT_LIMIT);
            last_contact_s = clock_get_seconds();
        } else if (is_unreachable(self->loss.message)) {
            report_outage(self, last_contact_s, &self->loss);
            follow_job(self); /* a submission that timed out may have arrived */
        } else {
            return false;
        }
    }
    return false;
}

static void run_attempt(slurm_run_t *self)
{
    task_start(self->task);
    task_set_stage(self->task, STAGE_PENDING);
    bool accepted = submit_until_accepted(self);
    if (accepted) {
        log_line("job %s submitted to Slurm", self->task->id.text);
        task_set_stage(self->task, STAGE_PENDING);
        error_info_set(&self->loss, "", "its node failed, or it was cancelled");
    }
    follow_job(self);
    if (accepted && !has_outcome(self))
        explain_loss(self);
    if (!accepted && self->attempt_count < self->job.config->slurm_retries)
        back_off(self);
}

static status_t run_on_slurm(const job_execution_t *execution, json_t **result, error_info_t *error)
{
    task_t *task = execution->task;
    slurm_run_t self = {.job = slurm_job_create(execution->config, task->id.text,
                                                stop_condition_from_flag(&task->stop)),
                        .task = task,
                        .events.task = task,
                        .backoff_s = MIN_BACKOFF_S};
    /* The script is written last, so it marks a directory that an earlier daemon completed. */
    path_t script_path = get_file_path(&self, SLURM_SCRIPT_FILE);
    if (access(script_path.text, F_OK) == 0) {
        task_set_stage(task, STAGE_PENDING);
        follow_job(&self);
    } else {
        TRY(job_directory_create(self.job.directory.text, execution->store, &task->owner,
                                 task->spec, error));
        TRY(files_write(script_path.text, job_script, error));
    }
    for (; self.attempt_count <= execution->config->slurm_retries && !has_outcome(&self);
         self.attempt_count++)
        run_attempt(&self);

    if (self.events.is_done)
        return job_directory_collect(self.job.directory.text, result, execution->table_path, error);
    if (task->stop)
        return set_error(error, ERR_CANCELLED, "the job was cancelled");
    if (self.events.status != STATUS_OK) {
        *error = self.events.error;
        return self.events.status;
    }
    return set_error(error, ERR_IO, "Slurm did not finish the job in %" PRIu64 " attempts: %s",
                     self.attempt_count, self.loss.message);
}

static void release_job(const config_t *config, const char *id, stop_condition_t stop)
{
    slurm_job_t job = slurm_job_create(config, id, stop);
    slurm_job_release(&job);
}

const executor_t slurm_executor = {
    .name = "slurm",
    .remote = true,
    .open = slurm_start_up,
    .run = run_on_slurm,
    .release = release_job,
};
