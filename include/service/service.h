/* The daemon: its parts, started in order and stopped in reverse. */
#pragma once

#include "service/connections.h"
#include "service/listener.h"
#include "service/metrics.h"
#include "service/scheduler.h"
#include "service/uploads.h"

typedef struct {
    const config_t *config;
    store_t store;
    listener_t listener;
    scheduler_t *scheduler;
    uploads_t uploads;
    slots_t checkers; /* bounds the submissions being checked, which each load their data */
    slots_t readers;  /* bounds the requests that load a result or search a list */
    connections_t *connections;
    char cookie_name[48];
    atomic_bool stopping; /* ends the parsers and the checks */
    metrics_t metrics;
    struct http *http;
} service_t;

/* Serves until SIGTERM or SIGINT. Call it once, before starting any thread of your own. */
status_t service_run(const config_t *config, error_info_t *error);
