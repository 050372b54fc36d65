/* Limits on the process's memory and wall time. Exceeding one ends the process at once, with a
 * message and without its unfinished outputs, whatever code is running. */
#pragma once

#include <stdint.h>

/* Makes an exhausted address space (ulimit -v) end the process. Call it first in main(). */
void resource_limits_init(void);

/* Adds the other two limits; 0 means none. From now on, exceeding any limit also writes a `problem`
 * event to `events_descriptor`. Call it before starting any thread. */
void resource_limits_set(uint64_t max_memory_bytes, unsigned max_seconds, int events_descriptor);

/* Counts `max_seconds` from now. */
void resource_limits_restart_timer(void);
