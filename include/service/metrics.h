/* Figures for Prometheus. They name no user, dataset or job, since anyone may read them. */
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "store/store.h"

static constexpr int METRICS_CODES = 600;
static constexpr int METRICS_BUCKETS = 6;

/* Zero-initialise. */
typedef struct {
    atomic_uint_fast64_t replies[METRICS_CODES]; /* by status code */
    atomic_uint_fast64_t durations[METRICS_BUCKETS + 1], total_us;
    atomic_uint_fast64_t uploaded_bytes;
} metrics_t;

void metrics_count_reply(metrics_t *self, unsigned code, double seconds);

/* In the text format. */
status_t metrics_write(metrics_t *self, store_t *store, uint64_t workers, FILE *out,
                       error_info_t *error);
