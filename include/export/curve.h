/* A curve with its band, read from a result. */
#pragma once

#include <jansson.h>

#include "base/status.h"

static constexpr int CURVE_MAX_POINTS = 256;

typedef struct {
    char name[128]; /* the user's text, on one line */
    size_t count;
    double generations[CURVE_MAX_POINTS]; /* positive and increasing */
    double median[CURVE_MAX_POINTS], lower[CURVE_MAX_POINTS], upper[CURVE_MAX_POINTS];
    bool is_external; /* another program's steps: it has no band, and a point starts each step */
    double informative_from_gen, informative_to_gen;
    double mutation_rate;    /* 0 for marker data fitted without one */
    double generation_years; /* 0 if unknown */
    char fit_summary[640];   /* see format_fit_summary() */
} curve_t;

/* Reads {"generations", "median"[, "lower", "upper"]}. False unless all are at least `minimum`. */
[[nodiscard]] bool curve_read_points(curve_t *self, const json_t *object, double minimum);

/* Reads the history of `owner`, which is `result` or one of its populations. Rejects a document
 * that is not a result, since it may have come from a user's disk. */
status_t curve_read_history(curve_t *self, const json_t *result, const json_t *owner,
                            error_info_t *error);

void curve_set_name(curve_t *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool curve_is_informative(const curve_t *self, double t_gen);

/* One of a curve's arrays at any time: log-log between points, and constant beyond the ends. */
double curve_interpolate(const curve_t *self, const double *value, double t_gen);

/* For formats that contain steps: where the step of a point starts. The first starts at 0, and the
 * others halfway, in ln t, from the previous point. */
double curve_get_step_start(const curve_t *self, size_t point);
