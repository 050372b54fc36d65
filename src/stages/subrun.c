#include "stages/subrun.h"

#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"

/* Progress becomes the mean over the subruns. */
static void forward_event(void *context, const char *type, json_t *event)
{
    subrun_t *self = context;
    subrun_set_t *set = self->set;
    const run_t *parent = set->parent;
    pthread_mutex_lock(&set->lock);
    if (strcmp(type, "progress") == 0) {
        double fraction = json_number_value(json_object_get(event, "fraction"));
        set->fraction_sum += fraction - self->fraction;
        self->fraction = fraction;
        parent->monitor.progress(parent->monitor.context,
                                 json_string_value(json_object_get(event, "stage")),
                                 set->fraction_sum / (double)set->count);
    } else {
        parent->host->event(parent->host->context, type, event);
    }
    pthread_mutex_unlock(&set->lock);
}

static bool is_cancelled(void *context)
{
    subrun_set_t *set = ((subrun_t *)context)->set;
    pthread_mutex_lock(&set->lock);
    bool cancelled = set->parent->monitor.cancelled(set->parent->monitor.context);
    pthread_mutex_unlock(&set->lock);
    return cancelled;
}

static void init_subrun(subrun_t *self, subrun_set_t *set, const char *name)
{
    const run_t *parent = set->parent;
    self->set = set;
    self->host = (job_host_t){.context = self,
                              .event = parent->host->event != nullptr ? forward_event : nullptr,
                              .cancelled = is_cancelled};
    run_t *run = &self->run;
    *run = *parent;
    run->host = &self->host;
    run->threads = max_size(parent->threads / set->count, 1);
    run->arena = (arena_t){};
    run->findings = (findings_t){};
    run->monitor.context = run;
    run->population_name = name;
    run->result = json_pack("{ss s[]}", "name", name, "trace");
}

status_t subrun_set_init(subrun_set_t *self, run_t *parent, const char *const *name, size_t count,
                         error_info_t *error)
{
    *self = (subrun_set_t){.item = calloc(count, sizeof(subrun_t)),
                           .parent = parent,
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    if (self->item == nullptr)
        return set_memory_error(error);
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        init_subrun(&self->item[i], self, name[i]);
        if (self->item[i].run.result == nullptr)
            return set_memory_error(error);
    }
    return STATUS_OK;
}

void subrun_set_free(subrun_set_t *self)
{
    for (size_t i = 0; i < self->count; i++) {
        run_t *run = &self->item[i].run;
        findings_free(&run->findings);
        json_decref(run->result);
        arena_free(&run->arena);
    }
    free(self->item);
    *self = (subrun_set_t){};
}

typedef struct {
    subrun_set_t *set;
    subrun_task_t *task;
    void *context;
} task_loop_t;

static void run_task(void *context, size_t index, size_t)
{
    const task_loop_t *loop = context;
    subrun_t *self = &loop->set->item[index];
    self->fraction = 0;
    memset(&self->run.progress, 0, sizeof self->run.progress);
    if (self->status == STATUS_OK)
        self->status = monitor_progress(&self->run.monitor, "populations", 0, &self->error);
    if (self->status == STATUS_OK)
        self->status = loop->task(loop->context, &self->run, index, &self->error);
    run_begin_remaining(&self->run); /* emits the finished curve */
}

status_t subrun_set_run(subrun_set_t *self, double fraction, subrun_task_t *task, void *context,
                        error_info_t *error)
{
    run_begin_stage(self->parent, fraction);
    self->fraction_sum = 0;
    parallel_for(self->parent->threads, self->count, run_task, &(task_loop_t){self, task, context});
    for (const subrun_t *subrun = self->item; subrun < self->item + self->count; subrun++)
        if (subrun->status == ERR_CANCELLED || subrun->status == ERR_MEMORY) {
            *error = subrun->error;
            return subrun->status;
        }
    return STATUS_OK;
}

void subrun_set_join(subrun_set_t *self)
{
    run_t *parent = self->parent;
    for (size_t i = 0; i < self->count; i++) {
        run_t *run = &self->item[i].run;
        findings_append(&parent->findings, &run->findings, run->population_name);
        findings_free(&run->findings);
        parent->trace_failed |=
            run->trace_failed || json_array_extend(json_object_get(parent->result, "trace"),
                                                   json_object_get(run->result, "trace")) != 0;
        json_object_del(run->result, "trace");
    }
}
