#include "progress.h"

#include <stdio.h>
#include <string.h>

#include "service/clock.h"

static const char FULL[] = "##############################";
static const char ERASE_LINE[] = "\r\033[K";
static constexpr double REDRAW_S = 0.1;

void progress_event(void *context, const char *type, json_t *event)
{
    progress_t *self = context;
    double now = clock_get_seconds();
    if (strcmp(type, "progress") != 0 || now - self->drawn_s < REDRAW_S)
        return;
    if (self->drawn_s == 0)
        self->started_s = now;
    self->drawn_s = now;
    double fraction = json_number_value(json_object_get(event, "fraction"));
    int width = (int)strlen(FULL);
    fprintf(stderr, "%s[%-*.*s] %3.0f%%  %.0f s  %s", ERASE_LINE, width, (int)(fraction * width),
            FULL, 100 * fraction, now - self->started_s,
            json_string_value(json_object_get(event, "stage")));
}

void progress_clear(const progress_t *self)
{
    if (self->drawn_s > 0)
        fputs(ERASE_LINE, stderr);
}
