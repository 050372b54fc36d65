#include "service/slots.h"

#include <string.h>

#include "service/clock.h"

static constexpr double STOP_CHECK_S = 0.25;

void slots_init(slots_t *self, size_t capacity)
{
    *self = (slots_t){.capacity = capacity, .lock = PTHREAD_MUTEX_INITIALIZER};
    clock_init_condition(&self->released);
}

static bool is_available(const slots_t *self, const user_t *user)
{
    size_t used_count = 0;
    bool has_slot = false;
    for (const slot_t *slot = self->first; slot != nullptr; slot = slot->next, used_count++)
        has_slot |= strcmp(slot->user->name, user->name) == 0;
    return used_count < self->capacity || !has_slot;
}

status_t slots_acquire(slots_t *self, slot_t *slot, stop_condition_t stop, error_info_t *error)
{
    pthread_mutex_lock(&self->lock);
    while (!is_available(self, slot->user) && !stop_condition_is_set(stop))
        clock_wait(&self->released, &self->lock, clock_get_seconds() + STOP_CHECK_S);
    bool acquired = is_available(self, slot->user);
    if (acquired) {
        slot->next = self->first;
        self->first = slot;
    }
    pthread_mutex_unlock(&self->lock);
    return acquired ? STATUS_OK
                    : set_error(error, ERR_CANCELLED, "the service is stopping: try again shortly");
}

void slots_release(slots_t *self, slot_t *slot)
{
    pthread_mutex_lock(&self->lock);
    slot_t **link = &self->first;
    while (*link != slot)
        link = &(*link)->next;
    *link = slot->next;
    pthread_cond_broadcast(&self->released);
    pthread_mutex_unlock(&self->lock);
}
