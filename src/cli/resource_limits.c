#include "resource_limits.h"

#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "allocation.h"
#include "command.h"
#include "output.h"
#include "service/config.h"
#include "spec/document.h"

/* Formatted in advance, because it is written from a signal handler or inside the allocator. */
typedef struct {
    status_t status;
    error_info_t error;
    char event[2 * sizeof(error_info_t)];
} violation_t;

static violation_t address_space_violation, memory_violation, time_violation;
static int event_descriptor = -1;
static unsigned timeout_s;

static void write_text(int descriptor, const char *text)
{
    [[maybe_unused]] ssize_t written = write(descriptor, text, strlen(text));
}

[[noreturn]] static void exit_with(const violation_t *violation)
{
    static atomic_flag exiting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&exiting))
        pause();
    output_remove_temporaries(); /* NOLINT(bugprone-signal-handler): it only calls unlink() */
    write_text(event_descriptor, violation->event);
    write_text(STDERR_FILENO, "escapement: ");
    write_text(STDERR_FILENO, violation->error.message);
    write_text(STDERR_FILENO, "\n");
    _exit(command_get_exit_status(violation->status));
}

static void handle_livelock(size_t)
{
    alarm(0);
    exit_with(&address_space_violation);
}

static void handle_exceeded_budget(size_t)
{
    alarm(0);
    exit_with(&memory_violation);
}

static void handle_alarm(int)
{
    exit_with(&time_violation);
}

void resource_limits_init(void)
{
    violation_t *violation = &address_space_violation;
    violation->status = set_error(&violation->error, ERR_MEMORY, "out of memory");
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
        error_info_set(&violation->error, "",
                       "out of memory: the address space is limited to %s (ulimit -v). Raise the "
                       "limit, or lower --threads: OpenBLAS reserves 128M for each thread",
                       config_format_size(limit.rlim_cur).text);
        mallopt(M_ARENA_MAX, 1); /* each further arena would reserve 64M of the address space */
    }
    allocation_set_livelock_handler(handle_livelock);
}

/* The leading newline ends any event that was being written. */
static void format_event(violation_t *violation)
{
    json_t *event = document_from_error(violation->status, &violation->error);
    json_object_set_new(event, "type", json_string("problem"));
    char line[sizeof violation->event - 2] = "";
    json_dumpb(event, line, sizeof line - 1, JSON_COMPACT);
    json_decref(event);
    snprintf(violation->event, sizeof violation->event, "\n%s\n", line);
}

void resource_limits_set(uint64_t max_memory_bytes, unsigned max_seconds, int events_descriptor)
{
    memory_violation.status =
        set_error(&memory_violation.error, ERR_LIMIT,
                  "the job needs more memory than the limit of %s (max_job_memory): choose fewer "
                  "samples, a region, or fewer threads",
                  config_format_size(max_memory_bytes).text);
    time_violation.status =
        set_error(&time_violation.error, ERR_LIMIT,
                  "the job ran for longer than the limit of %u s (max_job_seconds): choose fewer "
                  "samples, a region, or less costly options",
                  max_seconds);
    format_event(&address_space_violation);
    format_event(&memory_violation);
    format_event(&time_violation);
    event_descriptor = events_descriptor;
    timeout_s = max_seconds;
    if (max_seconds > 0)
        signal(SIGALRM, handle_alarm);
    resource_limits_restart_timer();
    if (max_memory_bytes > 0)
        allocation_set_budget(max_memory_bytes, handle_exceeded_budget);
}

void resource_limits_restart_timer(void)
{
    if (timeout_s > 0)
        alarm(timeout_s);
}
