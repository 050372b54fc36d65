/* The health of a link, from the populations that it joins. These are heuristics, not tests. */
#pragma once

#include "tempering/ladder.h"

typedef struct {
    double value, standard_error; /* the error is a bootstrap's */
} estimate_t;

/* Of reweighting one rung to the other. */
typedef struct {
    estimate_t free_energy;
    double ess, top1_fraction;
} reweighting_t;

/* Of one rung's chances to swap across a link. */
typedef struct {
    double q50, q10, q01;
    double immobile_fraction;
} mobility_t;

typedef struct {
    reweighting_t forward, reverse;
    estimate_t bennett;
    double hysteresis, crooks_slope;
    mobility_t down, up;
    double mean_acceptance;
    double immobile_mean_age, mobile_mean_age; /* in the upper rung; NaN if there are none */
} link_health_t;

status_t measure_link_health(link_health_t *self, ladder_t *ladder, size_t link,
                             error_info_t *error);
