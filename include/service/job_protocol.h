/* The daemon's side of `escapement run`: its command line, and the events that it prints. */
#pragma once

#include "service/config.h"
#include "service/task.h"

static constexpr int JOB_MAX_ARGUMENTS = 12;

/* `argv` points into the struct, which must not be moved. */
typedef struct {
    const char *argv[JOB_MAX_ARGUMENTS]; /* ends with nullptr */
    size_t argument_count;
    char max_memory[48], max_seconds[48];
} job_command_line_t;

/* The command that runs a job in its directory, within the configured limits. */
void job_command_line_init(job_command_line_t *self, const char *program, const config_t *config);
void job_command_line_append(job_command_line_t *self, const char *argument);

/* What the events have said so far. Zero-initialise. */
typedef struct {
    task_t *task; /* receives progress, trace and curve events; may be nullptr */
    bool is_checked, is_done;
    job_cost_t cost;    /* set with `is_checked` */
    status_t status;    /* of a failure that the job reported */
    error_info_t error; /* likewise */
} job_events_t;

/* Ignores a line that is not an event. */
void job_events_parse_line(job_events_t *self, const char *line);
