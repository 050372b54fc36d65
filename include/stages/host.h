/* The interface between a job and the process that runs it. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/status.h"

/* What a job will need, roughly. */
typedef struct {
    uint64_t memory_bytes;
    uint64_t table_bytes; /* on disk */
    double cpu_seconds;
} job_cost_t;

/* What a job needs from whoever runs it. Callbacks are made on the calling thread. */
typedef struct {
    void *context;

    /* Lends one event; may be nullptr. By `type`:
     *   progress  {"stage", "fraction"}             the fraction is of the whole job
     *   trace     {"stage", "step", "elbo", ...}    a row of the result's trace
     *   curve     {"generations", "median"}         the current estimate */
    void (*event)(void *context, const char *type, json_t *event);
    bool (*cancelled)(void *context); /* may be nullptr */

    /* Called once every check that needs no fit has passed, and may block; may be nullptr. */
    void (*on_checked)(void *context, const job_cost_t *cost);

    size_t threads;         /* the most that the job may use */
    const char *table_path; /* where to keep the job's table, in its packed form; or nullptr */
} job_host_t;
