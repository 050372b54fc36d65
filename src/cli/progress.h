/* A progress bar on a terminal's last line. */
#pragma once

#include <jansson.h>

/* Zero-initialise. */
typedef struct {
    double started_s, drawn_s;
} progress_t;

/* A job_host_t.event, whose context is a progress_t. */
void progress_event(void *context, const char *type, json_t *event);

void progress_clear(const progress_t *self);
