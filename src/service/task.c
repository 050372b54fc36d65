#include "service/task.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service/clock.h"

static constexpr double PROGRESS_STEP = 0.002;   /* a smaller change wakes no watcher */
static constexpr double MIN_FOR_ESTIMATE = 0.02; /* below this fraction, seconds_left is null */

task_t *task_create(const char *id, const user_t *owner, const json_t *spec, job_cost_t cost)
{
    task_t *self = malloc(sizeof *self);
    if (self == nullptr)
        return nullptr;
    *self = (task_t){.id = store_id_from_text(id),
                     .owner = *owner,
                     .spec = json_deep_copy(spec),
                     .cost = cost,
                     .references = 1,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .stage = "queued",
                     .trace = json_array(),
                     .curves = json_object()};
    clock_init_condition(&self->changed);
    clock_init_condition(&self->finished);
    if (self->spec != nullptr && self->trace != nullptr && self->curves != nullptr)
        return self;
    task_release(self);
    return nullptr;
}

task_t *task_retain(task_t *self)
{
    self->references++;
    return self;
}

void task_release(task_t *self)
{
    if (self == nullptr || --self->references > 0)
        return;
    json_decref(self->spec);
    json_decref(self->trace);
    json_decref(self->curves);
    pthread_cond_destroy(&self->changed);
    pthread_cond_destroy(&self->finished);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static void reset_progress(task_t *self, bool started)
{
    pthread_mutex_lock(&self->lock);
    self->now.started = started;
    self->started_s = clock_get_seconds();
    self->fraction = 0;
    self->attempt_trace_rows = 0;
    snprintf(self->stage, sizeof self->stage, "%s", started ? "starting" : "queued");
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void task_start(task_t *self)
{
    reset_progress(self, true);
}

void task_requeue(task_t *self)
{
    reset_progress(self, false);
}

void task_set_stage(task_t *self, const char *stage)
{
    pthread_mutex_lock(&self->lock);
    snprintf(self->stage, sizeof self->stage, "%s", stage);
    self->now.progress++;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static bool record_progress(task_t *self, const json_t *event)
{
    const char *stage = row_get_text(event, "stage");
    double fraction = fmin(fmax(json_number_value(json_object_get(event, "fraction")), 0), 1);
    if (stage == nullptr ||
        (strcmp(stage, self->stage) == 0 && fabs(fraction - self->fraction) < PROGRESS_STEP))
        return false;
    snprintf(self->stage, sizeof self->stage, "%s", stage);
    self->fraction = fraction;
    self->now.progress++;
    return true;
}

/* JSON is copied in and out, so that no value is ever shared between threads. */
void task_record_event(task_t *self, const char *type, const json_t *event)
{
    pthread_mutex_lock(&self->lock);
    bool changed = true;
    if (strcmp(type, "trace") == 0) {
        if (++self->attempt_trace_rows > self->now.trace_rows)
            json_array_append_new(self->trace, json_deep_copy(event));
        self->now.trace_rows = json_array_size(self->trace);
    } else if (strcmp(type, "curve") == 0) {
        const char *population = row_get_text(event, "population");
        json_object_set_new(self->curves, population != nullptr ? population : "",
                            json_deep_copy(event));
        self->now.curve++;
    } else {
        changed = record_progress(self, event);
    }
    if (changed)
        pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void task_end(task_t *self)
{
    pthread_mutex_lock(&self->lock);
    self->ended = true;
    pthread_cond_broadcast(&self->changed);
    pthread_cond_broadcast(&self->finished);
    pthread_mutex_unlock(&self->lock);
}

bool task_wait(task_t *self, double seconds)
{
    double deadline = clock_get_seconds() + seconds;
    pthread_mutex_lock(&self->lock);
    while (!self->ended && clock_wait(&self->finished, &self->lock, deadline))
        continue;
    bool ended = self->ended;
    pthread_mutex_unlock(&self->lock);
    return ended;
}

static json_t *describe_progress(const task_t *self)
{
    json_t *seconds_left = json_null();
    if (self->fraction >= MIN_FOR_ESTIMATE)
        seconds_left = json_real(
            round(10 * (clock_get_seconds() - self->started_s) * (1 / self->fraction - 1)) / 10);
    return json_pack("{ss sf so}", "stage", self->stage, "fraction", self->fraction, "seconds_left",
                     seconds_left);
}

json_t *task_get_progress(task_t *self)
{
    pthread_mutex_lock(&self->lock);
    json_t *progress = describe_progress(self);
    pthread_mutex_unlock(&self->lock);
    return progress;
}

static json_t *copy_trace(const task_t *self, size_t skip)
{
    json_t *rows = json_array();
    for (size_t i = skip; i < self->now.trace_rows; i++)
        json_array_append_new(rows, json_deep_copy(json_array_get(self->trace, i)));
    return rows;
}

static json_t *copy_curves(const task_t *self)
{
    json_t *curves = json_array(), *curve = nullptr;
    const char *population = nullptr;
    json_object_foreach (self->curves, population, curve)
        json_array_append_new(curves, json_deep_copy(curve));
    return curves;
}

json_t *task_get_trace(task_t *self, size_t offset)
{
    pthread_mutex_lock(&self->lock);
    json_t *rows = copy_trace(self, offset);
    pthread_mutex_unlock(&self->lock);
    return rows;
}

json_t *task_get_curves(task_t *self)
{
    pthread_mutex_lock(&self->lock);
    json_t *curves = copy_curves(self);
    pthread_mutex_unlock(&self->lock);
    return curves;
}

static bool has_update(const task_t *self, const task_cursor_t *seen)
{
    const task_cursor_t *now = &self->now;
    return self->ended || now->started != seen->started || now->trace_rows > seen->trace_rows ||
           now->progress != seen->progress || now->curve != seen->curve;
}

task_update_t task_get_update(task_t *self, task_cursor_t *cursor, double seconds)
{
    double deadline = clock_get_seconds() + seconds;
    pthread_mutex_lock(&self->lock);
    while (!has_update(self, cursor) && clock_wait(&self->changed, &self->lock, deadline))
        continue;
    const task_cursor_t *now = &self->now;
    task_update_t update = {
        .trace =
            now->trace_rows > cursor->trace_rows ? copy_trace(self, cursor->trace_rows) : nullptr,
        .progress = now->progress != cursor->progress ? describe_progress(self) : nullptr,
        .curves = now->curve != cursor->curve ? copy_curves(self) : nullptr,
        .started = now->started != cursor->started,
        .ended = self->ended,
    };
    /* A job that runs again after a restart repeats rows that a watcher may have seen. */
    size_t rows = max_size(cursor->trace_rows, now->trace_rows);
    *cursor = *now;
    cursor->trace_rows = rows;
    pthread_mutex_unlock(&self->lock);
    return update;
}
