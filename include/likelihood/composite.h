/* The composite likelihood of a history: weighted pairs, whose pass over the data is expensive,
 * plus a list of cheap terms. */
#pragma once

#include "likelihood/expansion.h"
#include "likelihood/pairs.h"
#include "likelihood/term.h"

/* The cheap terms at one point, with their rows stacked in the list's order. */
typedef struct {
    double ln_likelihood[MAX_TERMS];
    size_t first_row[MAX_TERMS + 1], row_count;
    double residual[MAX_TERM_ROWS];
    double slope[MAX_TERM_ROWS * MAX_PARAMETERS]; /* [row_count][parameters] */
} term_rows_t;

typedef struct {
    pair_hmm_t chain; /* at `parameter` */
    pair_hmm_settings_t setting;
    pairs_t pairs;
    size_t term_count;
    likelihood_term_t term[MAX_TERMS];
    double pair_weight; /* makes up for the ancestry that pairs share */
    size_t every;       /* a pass scores one sequence in this many */
    size_t passes;      /* over all the data */

    double parameter[MAX_PARAMETERS]; /* of the last pass */
    parameter_matrix_t information;   /* of the pairs, per unit of length */
    double information_at[MAX_PARAMETERS];
    double information_length; /* simulated for it; 0 before the first time */
    size_t simulations;
} composite_t;

void composite_add_term(composite_t *self, likelihood_term_t term);

void composite_evaluate_terms(const composite_t *self, const double *parameter, term_rows_t *rows);

/* One pass over the pairs. */
status_t composite_score(composite_t *self, const double *parameter, error_info_t *error);

/* The pairs' information at the last pass, unweighted. It is simulated anew only if the history
 * has moved far, or more data are being scored. */
status_t composite_compute_information(composite_t *self, parameter_matrix_t information,
                                       error_info_t *error);

/* Sets the weight to tr(ΣH)/tr(ΣJ) of the pairs, with Σ the posterior covariance. */
void composite_update_weight(composite_t *self, const parameter_matrix_t covariance);

/* The weight that simulations give for so many pairs a block. */
double composite_get_default_weight(const composite_t *self);

/* Everything to second order, about the last pass. */
status_t composite_expand(composite_t *self, expansion_t *expansion, error_info_t *error);
