/* Threads for a stream that must be read, and its results kept, in order. */
#pragma once

#include <stddef.h>

static constexpr int PIPELINE_MAX_SLOTS = 32;

/* The stream is cut into parcels. Each keeps one slot through all three stages, on whichever
 * threads are free. */
typedef struct {
    bool (*take)(void *context, size_t slot); /* one at a time; false with the last parcel */
    void (*work)(void *context, size_t slot); /* any number at once */
    bool (*give)(void *context, size_t slot); /* one at a time, as taken; false drops the rest */
    void *context;
} pipeline_t;

/* How many slots pipeline_run() uses. */
size_t pipeline_slots(size_t threads);

void pipeline_run(const pipeline_t *self, size_t threads);
