#include "service/queue.h"

#include <string.h>

static bool is_quick(const task_t *task)
{
    return task->cost.cpu_seconds <= QUEUE_QUICK_SECONDS;
}

void queue_add(queue_t *self, task_t *task)
{
    task->turn = self->turn + 1;
    for (const task_t *other = self->first; other != nullptr; other = other->next)
        if (other->turn >= task->turn && strcmp(other->owner.name, task->owner.name) == 0)
            task->turn = other->turn + 1;
    task_t **link = &self->first;
    while (*link != nullptr && (*link)->turn <= task->turn)
        link = &(*link)->next;
    task->next = *link;
    *link = task;
}

void queue_remove(queue_t *self, task_t *task)
{
    task_t **link = &self->first;
    while (*link != task)
        link = &(*link)->next;
    *link = task->next;
}

task_t *queue_take(queue_t *self, double now_s)
{
    bool quick_runs = false, interrupted_runs = false;
    for (const task_t *task = self->first; task != nullptr; task = task->next) {
        quick_runs |= task->location == TASK_RUNNING && is_quick(task);
        interrupted_runs |= task->location == TASK_RUNNING && task->was_interrupted;
    }
    bool full = queue_count_running(self) >= self->slots;
    if (queue_count_running(self) > self->slots || (full && quick_runs))
        return nullptr;
    for (task_t *task = self->first; task != nullptr; task = task->next) {
        if (task->location != TASK_WAITING || (full && !is_quick(task)) ||
            (interrupted_runs && task->was_interrupted))
            continue;
        task->location = TASK_RUNNING;
        task->in_quick_slot = full;
        task->taken_s = now_s;
        if (!full && task->turn > self->turn)
            self->turn = task->turn;
        return task;
    }
    return nullptr;
}

task_t *queue_find_overdue(queue_t *self, double now_s)
{
    bool exceeds_slots = queue_count_running(self) > self->slots;
    task_t *overdue = nullptr;
    for (task_t *task = self->first; task != nullptr; task = task->next) {
        if (task->location != TASK_RUNNING || !is_quick(task) ||
            now_s - task->taken_s <= QUEUE_QUICK_TIMEOUT_S)
            continue;
        task->cost.cpu_seconds = now_s - task->taken_s;
        if (task->in_quick_slot && exceeds_slots)
            overdue = task;
    }
    return overdue;
}

task_t *queue_find(const queue_t *self, const char *id, size_t *position)
{
    size_t waiting = 0;
    for (task_t *task = self->first; task != nullptr; task = task->next) {
        waiting += task->location != TASK_RUNNING;
        if (strcmp(task->id.text, id) == 0) {
            *position = task->location == TASK_RUNNING ? 0 : waiting;
            return task;
        }
    }
    return nullptr;
}

size_t queue_count_waiting(const queue_t *self, const char *owner)
{
    size_t count = 0;
    for (const task_t *task = self->first; task != nullptr; task = task->next)
        count += task->location != TASK_RUNNING &&
                 (owner == nullptr || strcmp(task->owner.name, owner) == 0);
    return count;
}

size_t queue_count_running(const queue_t *self)
{
    size_t count = 0;
    for (const task_t *task = self->first; task != nullptr; task = task->next)
        count += task->location == TASK_RUNNING;
    return count;
}

size_t queue_choose_threads(const queue_t *self, size_t arriving_count, size_t cores)
{
    size_t running = queue_count_running(self) + arriving_count;
    size_t jobs =
        max_size(running, min_size(running + queue_count_waiting(self, nullptr), self->slots));
    return max_size(1, cores / max_size(1, jobs));
}
