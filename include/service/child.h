/* Running another program, without a shell, and reading its output. It dies with the daemon. */
#pragma once

#include <stdint.h>

#include "base/status.h"

#define CHILD_SELF "/proc/self/exe" /* this build, even after an upgrade has replaced its file */

/* Polled several times a second while waiting. `is_set` may be nullptr. */
typedef struct {
    bool (*is_set)(const void *context);
    const void *context;
} stop_condition_t;

/* The condition that an atomic_bool is true. */
stop_condition_t stop_condition_from_flag(const _Atomic bool *flag);
bool stop_condition_is_set(stop_condition_t self);

typedef struct {
    const char *program;                /* a path, or a name on PATH; nullptr for argv[0] */
    const char *const *argv;            /* ends with nullptr */
    const char *const *environment;     /* likewise; nullptr for the daemon's */
    const char *directory;              /* nullptr for the daemon's */
    uint64_t memory_bytes, cpu_seconds; /* limits; 0 for none */
    int nice;
} child_command_t;

typedef struct {
    int exit_code; /* -1 if a signal ended it */
    int signal;
    char errors[400]; /* the start of standard error, without its last newline */
} child_outcome_t;

/* Any thread may use it, but one at a time. */
typedef struct child child_t;

/* child_free() takes whatever this leaves, nullptr included, and kills a child that still runs. */
status_t child_start(child_t **out, const child_command_t *command, error_info_t *error);
void child_free(child_t *self);

/* The next line of standard output, valid until the next call; nullptr at the end.
 * ERR_CANCELLED once `stop` is set. */
status_t child_read_line(child_t *self, stop_condition_t stop, const char **line,
                         error_info_t *error);

/* Gives the child the end of its standard input. */
void child_close_input(child_t *self);

/* Waits for a child whose output has ended. Fails only if the program could not be executed. */
status_t child_wait(child_t *self, child_outcome_t *outcome, error_info_t *error);

/* All of the above. The caller frees `output`, all of standard output, whatever the result. */
status_t child_run(const child_command_t *command, stop_condition_t stop, char **output,
                   child_outcome_t *outcome, error_info_t *error);
