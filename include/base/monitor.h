/* How long work reports to its caller, and learns that it should stop. */
#pragma once

#include <stddef.h>

#include "base/status.h"

static constexpr int TRACE_MAX_TERMS = 12;

typedef struct {
    const char *name;
    double value;
} trace_term_t;

/* One step of an optimisation or of a sampler. */
typedef struct {
    const char *stage;
    size_t step;
    double elbo;
    size_t term_count;
    trace_term_t term[TRACE_MAX_TERMS];
    size_t curve_points; /* 0, or the length of the current estimate below */
    const double *curve_gen;
    const double *curve_size;
} trace_point_t;

/* Any callback, and the monitor itself, may be nullptr. Call from the job's own thread only. */
typedef struct {
    void *context;
    void (*progress)(void *context, const char *stage, double fraction);
    void (*trace)(void *context, const trace_point_t *point);
    bool (*cancelled)(void *context);
} monitor_t;

/* Says that `stage` is `fraction` done. Returns ERR_CANCELLED if the work should stop. */
status_t monitor_progress(const monitor_t *self, const char *stage, double fraction,
                          error_info_t *error);

void monitor_trace(const monitor_t *self, const trace_point_t *point);
