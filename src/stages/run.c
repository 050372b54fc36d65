/* A running job's state, and the monitor that turns its stages' reports into events. */
#include "stages/run.h"

#include <math.h>

#include "spec/document.h"
#include "spec/spec.h"

/* Takes the reference to `event`. */
static void emit_event(const run_t *self, const char *type, json_t *event)
{
    if (self->host->event != nullptr && event != nullptr)
        self->host->event(self->host->context, type, event);
    json_decref(event);
}

static void on_progress(void *context, const char *stage, double fraction)
{
    run_t *self = context;
    double from = self->progress.from, to = self->progress.to;
    self->progress.reached = fmax(self->progress.reached, fmin(to, from + fraction * (to - from)));
    emit_event(self, "progress",
               json_pack("{ss sf}", "stage", stage, "fraction", self->progress.reached));
}

static void on_trace(void *context, const trace_point_t *point)
{
    run_t *self = context;
    json_t *row = json_pack("{ss sI so}", "stage", point->stage, "step", (json_int_t)point->step,
                            "elbo", document_from_number(point->elbo));
    for (size_t i = 0; i < point->term_count; i++)
        self->trace_failed |= json_object_set_new(row, point->term[i].name,
                                                  document_from_number(point->term[i].value));
    self->trace_failed |= json_array_append(json_object_get(self->result, "trace"), row);
    emit_event(self, "trace", row);
    if (point->curve_points > 0 && self->host->event != nullptr && !self->suppress_curves)
        emit_event(self, "curve",
                   json_pack("{ss* so so}", "population", self->population_name, "generations",
                             document_from_numbers(point->curve_gen, point->curve_points), "median",
                             document_from_numbers(point->curve_size, point->curve_points)));
}

/* Replaces the optimiser's last iterate with the posterior, once the run has its own history. */
static void emit_posterior_curve(const run_t *self)
{
    const json_t *history = json_object_get(self->result, "history");
    if (json_is_object(history) && json_object_get(self->result, "populations") == nullptr)
        emit_event(self, "curve",
                   json_pack("{ss* sO sO sO sO}", "population", self->population_name,
                             "generations", json_object_get(history, "generations"), "median",
                             json_object_get(history, "median"), "lower",
                             json_object_get(history, "lower"), "upper",
                             json_object_get(history, "upper")));
}

static bool is_cancelled(void *context)
{
    const job_host_t *host = ((const run_t *)context)->host;
    return host->cancelled != nullptr && host->cancelled(host->context);
}

void run_init(run_t *self, const json_t *spec, const job_host_t *host)
{
    size_t allowed = max_size(host->threads, 1), requested = spec_get_size(spec, "threads");
    *self = (run_t){
        .spec = spec,
        .host = host,
        .threads = requested > 0 ? min_size(requested, allowed) : allowed,
        .seed = spec_get_size(spec, "seed"),
        .whole = &self->cohort,
        .monitor = {self, on_progress, on_trace, is_cancelled},
        /* In the order in which they read best; each null is replaced. */
        .result = json_pack("{ss sO sn sn sn s[]}", "version", ESCAPEMENT_VERSION, "spec", spec,
                            "findings", "history", "data", "trace"),
    };
}

void run_free(run_t *self)
{
    cohort_free(&self->cohort);
    findings_free(&self->findings);
    json_decref(self->result);
    arena_free(&self->arena);
}

void run_begin_stage(run_t *self, double fraction)
{
    emit_posterior_curve(self);
    self->progress.from = self->progress.spent;
    self->progress.spent += fraction * (1 - self->progress.spent);
    self->progress.to = self->progress.spent;
}

void run_begin_remaining(run_t *self)
{
    emit_posterior_curve(self);
    self->progress.from = self->progress.spent;
    self->progress.to = 1;
}

fit_request_t run_make_fit_request(run_t *self, const cohort_t *cohort, const char *stage)
{
    return (fit_request_t){
        .cohort = cohort,
        .mutation_rate = spec_get_number(self->spec, "mutation_rate"),
        .recombination_rate = spec_get_number(self->spec, "recombination_rate"),
        .map_count = self->map_count,
        .maps = self->genetic_map,
        .uses_linkage = spec_get_flag(self->spec, "linkage"),
        .marker_evidence = cohort->has_marker_data ? cohort->marker_evidence : nullptr,
        .kernel = spec_is(self->spec, "kernel", "rbf") ? GP_RBF : GP_MATERN,
        .threads = self->threads,
        .stage = stage,
        .monitor = &self->monitor,
    };
}
