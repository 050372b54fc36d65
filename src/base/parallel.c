#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/memory.h"

typedef struct {
    parallel_task_t *task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_size_t next_worker;
} loop_t;

static void *run_tasks(void *argument)
{
    loop_t *loop = argument;
    size_t worker = loop->next_worker++;
    for (size_t index = loop->next_index++; index < loop->count; index = loop->next_index++)
        loop->task(loop->context, index, worker);
    return nullptr;
}

void parallel_for(size_t threads, size_t count, parallel_task_t *task, void *context)
{
    loop_t loop = {.task = task, .context = context, .count = count};
    pthread_t helper[PARALLEL_MAX_THREADS];
    size_t requested = min_size(min_size(threads, count), PARALLEL_MAX_THREADS);
    size_t started = 0; /* if a thread cannot start, the others do its fraction */
    while (started + 1 < requested &&
           pthread_create(&helper[started], nullptr, run_tasks, &loop) == 0)
        started++;
    run_tasks(&loop);
    for (size_t i = 0; i < started; i++)
        pthread_join(helper[i], nullptr);
}

size_t parallel_count_cores(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return min_size((size_t)CPU_COUNT(&allowed), PARALLEL_MAX_THREADS);
}
