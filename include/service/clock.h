/* Monotonic time, and waiting for it. */
#pragma once

#include <pthread.h>

/* Seconds from an arbitrary start. */
double clock_get_seconds(void);

/* A condition variable for clock_wait(). */
void clock_init_condition(pthread_cond_t *condition);

/* Waits for a signal; false once `deadline` has passed. */
bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);
