#include "service/job_protocol.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "service/job_directory.h"
#include "spec/document.h"

void job_command_line_append(job_command_line_t *self, const char *argument)
{
    assert(self->argument_count + 1 < JOB_MAX_ARGUMENTS);
    self->argv[self->argument_count++] = argument;
}

void job_command_line_init(job_command_line_t *self, const char *program, const config_t *config)
{
    *self = (job_command_line_t){};
    snprintf(self->max_memory, sizeof self->max_memory, "--max-memory=%" PRIu64,
             config->max_job_memory_bytes);
    snprintf(self->max_seconds, sizeof self->max_seconds, "--max-seconds=%" PRIu64,
             config->max_job_seconds);
    const char *arguments[] = {program,
                               "run",
                               JOB_SPEC_FILE,
                               ("--output=" JOB_RESULT_FILE),
                               ("--packed-table=" JOB_TABLE_FILE),
                               self->max_memory,
                               self->max_seconds};
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        job_command_line_append(self, arguments[i]);
}

static void handle_event(job_events_t *self, const char *type, const json_t *event)
{
    if (strcmp(type, "done") == 0) {
        self->is_done = true;
    } else if (strcmp(type, "problem") == 0) {
        self->status = document_read_error(event, &self->error);
    } else if (strcmp(type, "checked") == 0) {
        self->is_checked = true;
        self->cost =
            (job_cost_t){.memory_bytes = (uint64_t)row_get_integer(event, "memory_bytes"),
                         .table_bytes = (uint64_t)row_get_integer(event, "table_bytes"),
                         .cpu_seconds = json_number_value(json_object_get(event, "cpu_seconds"))};
    } else if (self->task != nullptr) {
        task_record_event(self->task, type, event);
    }
}

void job_events_parse_line(job_events_t *self, const char *line)
{
    json_t *event = json_loads(line, 0, nullptr);
    json_t *type = json_incref(json_object_get(event, "type"));
    json_object_del(event, "type");
    if (json_is_string(type))
        handle_event(self, json_string_value(type), event);
    json_decref(type);
    json_decref(event);
}
