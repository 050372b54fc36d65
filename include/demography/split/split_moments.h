/* The expected allele-frequency moments (divergence.h) of two populations after a clean split. */
#pragma once

#include "coalescent/history.h"

/* One population: its own sizes from its samples' age to the split, and then the ancestor's. */
typedef struct {
    const grid_t *grid;
    double age_gen;
    double ancestor_size[MAX_EPOCHS], branch_size[MAX_EPOCHS]; /* 2N */
} split_side_t;

typedef struct {
    double ln_ratio;   /* ln(divergence / diversity) */
    double within_gen; /* the mean coalescence time within the population, from its samples' age */
    double drift;      /* the integral of 1/2N since the split */

    /* Derivatives of `ln_ratio` in each epoch's ln N: for all time, and since the split only. */
    double ancestor_slope[MAX_EPOCHS], branch_slope[MAX_EPOCHS];
} ratio_prediction_t;

/* With τ(t) the mean further time to coalescence from t, the ratio is (T + τ(T)) / τ(0). */
void split_moments_predict_ratio(ratio_prediction_t *self, const split_side_t side[2], size_t index,
                                 double time_gen);

/* (MOMENT_H3_H3 + MOMENT_H4_H2 + MOMENT_H2_H4) / MOMENT_H2_H2, which measures how often an allele
 * that both populations have is rare in both. Migrants raise it. */
double split_moments_predict_sharing(const split_side_t side[2], double time_gen);
