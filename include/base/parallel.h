/* A parallel loop. */
#pragma once

#include <stddef.h>

static constexpr int PARALLEL_MAX_THREADS = 64; /* Debian builds OpenBLAS for no more callers */

/* `worker` is below the thread count and no two running tasks share it: index scratch by it. */
typedef void parallel_task_t(void *context, size_t index, size_t worker);

/* Runs task(context, i, worker) for each i in [0, count), handed out in order, on at most
 * `threads` threads, the caller's among them. Results are the same at any thread count if each
 * task writes only its own output. */
void parallel_for(size_t threads, size_t count, parallel_task_t *task, void *context);

/* The processors that this process may use, at most PARALLEL_MAX_THREADS. */
size_t parallel_count_cores(void);
