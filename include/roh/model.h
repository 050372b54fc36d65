/* The parameters behind roh_hmm_t, and their estimation by expectation-maximisation. A state of
 * age t has heterozygous calls at the rate false_rate + slope t; the background's counts are
 * negative binomial. */
#pragma once

#include "roh/windows.h"

static constexpr int ROH_TABULATED_COUNTS = 256;

typedef struct {
    roh_hmm_t hmm;
    double age_gen[ROH_STATES];
    double window_morgans; /* the mean */
    double slope, prior_slope, false_rate, prior_false_rate;
    double background_rate, background_shape;
    float ln_coefficient[ROH_TABULATED_COUNTS]; /* the terms of ln_background in the count alone */
} roh_model_t;

/* roh_sums_t over many sequences. Zero-initialise. */
typedef struct {
    double windows[ROH_STATES], outliers[ROH_STATES], count[ROH_STATES], exposure[ROH_STATES];

    double count_squared, count_exposure, exposure_squared; /* of the background */
} roh_totals_t;

/* `mean_rate` is the cohort's heterozygous calls per unit of exposure. */
void roh_model_init(roh_model_t *self, const roh_request_t *request, const roh_windows_t *windows,
                    double mean_rate);

/* Sets each window's `ln_background`. */
void roh_model_fill_background(const roh_model_t *self, roh_window_t *window, size_t window_count);

void roh_totals_add(roh_totals_t *self, const roh_sums_t *sums);

/* The maximisation step. */
void roh_model_update(roh_model_t *self, const roh_totals_t *totals);

/* The age of a run, from its summed posterior `mass` over the states before the background. */
interval_t roh_model_compute_age(const roh_model_t *self, const double *mass);
