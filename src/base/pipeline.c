#include "base/pipeline.h"

#include <pthread.h>

#include "base/memory.h"
#include "base/parallel.h"

/* The lock guards every field, and is let go while a stage runs. */
typedef struct {
    const pipeline_t *stages;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t slots, taken, given;
    bool ready[PIPELINE_MAX_SLOTS];
    bool taking, giving, exhausted, dropped;
} stream_t;

/* With slots to spare, a thread that is early starts on another parcel. Were it to sleep until its
 * turn, waking it would cost as much as the parcel. */
size_t pipeline_slots(size_t threads)
{
    return threads > 1 ? min_size(2 * threads, PIPELINE_MAX_SLOTS) : 1;
}

static void take_and_work(stream_t *self)
{
    size_t slot = self->taken++ % self->slots;
    self->taking = true;
    pthread_mutex_unlock(&self->lock);
    bool more = self->stages->take(self->stages->context, slot);

    pthread_mutex_lock(&self->lock);
    self->taking = false;
    self->exhausted = !more;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    self->stages->work(self->stages->context, slot);

    pthread_mutex_lock(&self->lock);
    self->ready[slot] = true;
}

static void give(stream_t *self)
{
    size_t slot = self->given % self->slots;
    self->giving = true;
    pthread_mutex_unlock(&self->lock);
    bool more = self->stages->give(self->stages->context, slot);

    pthread_mutex_lock(&self->lock);
    self->giving = self->ready[slot] = false;
    self->dropped = !more;
    self->given++;
    pthread_cond_signal(&self->changed);
}

static void serve(void *context, size_t index, size_t worker)
{
    (void)index;
    (void)worker;
    stream_t *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->dropped && !(self->exhausted && self->given == self->taken)) {
        if (!self->giving && self->ready[self->given % self->slots])
            give(self);
        else if (!self->taking && !self->exhausted && self->taken < self->given + self->slots)
            take_and_work(self);
        else
            pthread_cond_wait(&self->changed, &self->lock);
    }
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void pipeline_run(const pipeline_t *self, size_t threads)
{
    stream_t stream = {.stages = self,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER,
                       .slots = pipeline_slots(threads)};
    size_t useful = divide_up(stream.slots, 2);
    parallel_for(useful, useful, serve, &stream);
}
