/* A bound on the parsers, or on the request checks, that run at once. A user with none running may
 * always start one, so nobody waits for another user's work. */
#pragma once

#include <pthread.h>

#include "service/child.h"
#include "store/users.h"

typedef struct slot {
    const user_t *user;
    struct slot *next;
} slot_t;

typedef struct {
    size_t capacity;
    pthread_mutex_t lock;
    pthread_cond_t released;
    slot_t *first; /* those in use */
} slots_t;

void slots_init(slots_t *self, size_t capacity);

/* Waits; ERR_CANCELLED once `stop` is set. On success `slot` is in use until slots_release(). */
status_t slots_acquire(slots_t *self, slot_t *slot, stop_condition_t stop, error_info_t *error);
void slots_release(slots_t *self, slot_t *slot);
