/* Mixing times: of a configuration's place on the ladder, and of local moves alone. */
#pragma once

#include "base/monitor.h"
#include "tempering/ladder.h"

/* In rounds. */
typedef struct {
    double tau_int, tau_exp;
    size_t rounds;         /* the length of the trajectory */
    size_t spacing_rounds; /* between batches that count as independent */
    bool passed;           /* the trajectory is 20 times the longer of the two times */
} autocorrelation_t;

/* From the rung of each tagged configuration, `index` [rounds][tag_count]. */
status_t autocorrelation_estimate(autocorrelation_t *self, const uint8_t *index, size_t rounds,
                                  size_t tag_count, size_t rung_count, error_info_t *error);

/* Runs the ladder until the estimate passes, or for `max_rounds`. */
status_t autocorrelation_measure(autocorrelation_t *self, ladder_t *ladder, size_t max_rounds,
                                 const monitor_t *monitor, error_info_t *error);

/* The sweeps after which a chain, started from one of the top rung's configurations, is as unlike
 * its own past as unlike another chain; 0 if more than `max_sweeps`. The ladder's chains stay. */
status_t measure_plain_mixing_time(size_t *sweeps, ladder_t *ladder, size_t max_sweeps,
                                   const monitor_t *monitor, error_info_t *error);
