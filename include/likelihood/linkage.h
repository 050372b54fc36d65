/* The likelihood of a history from linkage disequilibrium: the bins of σ_d² are Gaussian about Hill
 * and Robertson's expectation. */
#pragma once

#include "likelihood/checks.h"
#include "likelihood/linkage_bias.h"
#include "likelihood/term.h"

/* Linkage disequilibrium measures time by recombination. One unit of the grid's time is
 * exp(ln_unit + the parameters listed) generations of the map in the request. */
typedef struct {
    double ln_unit;
    size_t parameter_count, parameter_index[2];
} linkage_clock_t;

typedef struct {
    linkage_stats_t stats; /* with no bins, the term is absent */
    rate_variation_t variation;
    double filter_inflation;
    double factor[LINKAGE_BINS * LINKAGE_BINS]; /* [bins][bins] Cholesky, of the covariance */

    /* The caller sets these before the term is evaluated. */
    const grid_t *grid;
    const parameter_layout_t *layout;
    linkage_clock_t clock;
} linkage_t;

/* `map_scale_sd` is the uncertainty of the log of the map's overall scale. */
status_t linkage_init(linkage_t *self, const linkage_request_t *request, double map_scale_sd,
                      error_info_t *error);

/* The log of the number of the map's generations in one unit of the grid's time. */
double linkage_compute_ln_unit(const linkage_t *self, const double *parameter);

/* σ_d² by bin, and its derivative `slope` [bins][parameters]. */
void linkage_expect(const linkage_t *self, const double *parameter, double expected[LINKAGE_BINS],
                    double *slope);

/* Borrows `self`. */
likelihood_term_t linkage_make_term(const linkage_t *self);

void linkage_check(const linkage_t *self, const double *parameter, check_t *check);
