/* A term of the composite likelihood that is cheap to evaluate, and Gaussian in its residuals:
 * ℓ(θ + δ) ≈ -½ |residual - slope δ|². To add one, write these two functions and pass the term to
 * composite_add_term(). */
#pragma once

#include "coalescent/parameter_layout.h"

static constexpr int MAX_TERMS = 4;
static constexpr int MAX_TERM_ROWS = 64; /* of all terms together */

typedef struct {
    const char *name; /* its key in the trace */
    const void *state;

    /* Writes the whitened `residual` [rows] and `slope` [rows][parameters]; returns rows. */
    size_t (*evaluate)(const void *state, const double *parameter, double *residual, double *slope);

    /* [rows][blocks] each block's centred contribution to the residual. All terms and the pairs
     * use the same blocks, so that their scores add. nullptr for a term that is independent of
     * the others, and whose whitened residuals have unit covariance. */
    const double *(*get_block_residuals)(const void *state);
} likelihood_term_t;
