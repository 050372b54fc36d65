/* What the stages of a running job share. */
#pragma once

#include <jansson.h>

#include "base/findings.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "cohort/cohort.h"
#include "demography/fit.h"
#include "stages/host.h"

typedef struct {
    const json_t *spec; /* read it through spec/spec.h */
    const job_host_t *host;
    size_t threads;
    uint64_t seed;
    arena_t arena; /* lasts as long as the job */

    /* The chosen samples within `region`, and the files of `genetic_map`, if any. */
    cohort_t cohort;
    const cohort_t *whole; /* see reads_beyond_region; otherwise `cohort` itself */
    size_t map_count;
    const dataset_t *const *genetic_map;
    const json_t *populations; /* {name: [sample]} from the spec or the sample sheet; or nullptr */

    /* The first stage's answer, fitted here or read from an earlier fit. Not set for validate(). */
    history_t history;             /* the posterior median */
    gaussian_likelihood_t summary; /* the likelihood behind it, with its grid */
    double recombination_rate;     /* the user's if given, else the fit's effective rate */

    monitor_t monitor;   /* for numerical code: gives progress events and the result's trace */
    findings_t findings; /* become the result's */
    json_t *result;      /* each stage adds its own members */

    const char *population_name; /* labels curve events; nullptr if the job has one population */
    bool suppress_curves;        /* while fitting a rate that is not a population's size */

    struct {
        double from, to, reached; /* fractions of the whole job */
        double spent;             /* where the next stage starts */
    } progress;
    bool trace_failed;
} run_t;

/* The spec and the host must outlive the run. `result` is nullptr if there was no memory for it. */
void run_init(run_t *self, const json_t *spec, const job_host_t *host);
void run_free(run_t *self);

/* Starts a stage that takes `fraction` (0 to 1) of what is left of the job. Until the next
 * call, the fractions given to `monitor` are of that stage. A kind's run() starts with all that is
 * left, so one that works in a single stage need not call this. */
void run_begin_stage(run_t *self, double fraction);

/* Lets the monitor's fractions cover all that is left, but leaves it for run_begin_stage() to
 * divide. */
void run_begin_remaining(run_t *self);

/* A request to fit `cohort` as the spec asks, complete but for its pairs and haplotypes. */
fit_request_t run_make_fit_request(run_t *self, const cohort_t *cohort, const char *stage);
