/* The change-point prior: x is a level, plus steps and bends at the edges between epochs, so that
 * ln N_e follows straight lines in ln t, and may jump. Each shape has a normal coefficient, whose
 * variance is chosen by a state; state 0 switches it off. The states are the configuration that the
 * tempering sampler works on. The coefficients integrate out: with u_j a shape seen through the
 * summary's basis, v_j its variance and y the target,
 *
 *     U = ½ yᵀ M⁻¹ y + ½ ln det M,    M = I + Σ_j v_j u_j u_jᵀ,
 *
 * so Z at weight 1 is the prior's evidence, and a change of state is a rank-one update of M⁻¹. */
#pragma once

#include "base/isa.h"
#include "demography/priors/gaussian.h"
#include "tempering/model.h"

static constexpr int CHANGE_STATES = 4;
static constexpr int CHANGE_FAMILIES = 2;
static constexpr int CHANGE_MAX_POSITIONS = GAUSSIAN_MAX_ROWS - 1;

/* Shapes of one kind. Their frequencies of the states have a Dirichlet prior, and are integrated
 * out too. */
typedef struct {
    double (*shape)(double distance); /* in ln t from its edge, toward the past */
    size_t spacing;                   /* in edges */
    double variance[CHANGE_STATES], recent_variance[CHANGE_STATES]; /* see compute_recency() */
    double concentration[CHANGE_STATES];
} family_t;

typedef struct {
    /* For the current configuration. Vectors are padded with zeros to `stride`. */
    alignas(64) double inverse[MAX_EPOCHS * MAX_EPOCHS]; /* M⁻¹, [stride][stride] */
    double residual[MAX_EPOCHS];                         /* M⁻¹ y */
    double inverse_product[MAX_EPOCHS];                  /* M⁻¹ u, at the position last evaluated */

    double target[MAX_EPOCHS];
    double projection[(CHANGE_MAX_POSITIONS + 1) * MAX_EPOCHS]; /* u, [length + 1][stride] */
    double shape[CHANGE_MAX_POSITIONS + 1]
                [MAX_EPOCHS]; /* on the epochs; last, the level times its sd */
    size_t epoch_count, length, rank, stride;
    const family_t *family; /* [CHANGE_FAMILIES] */
    uint8_t family_of[CHANGE_MAX_POSITIONS];
    double variance[CHANGE_MAX_POSITIONS][CHANGE_STATES];

    double precision, score;            /* uᵀ M⁻¹ u and uᵀ M⁻¹ y, at that same position */
    double determinant, ln_determinant; /* det M is the first times the exponential of the second */
    double count[CHANGE_FAMILIES]
                [CHANGE_STATES]; /* positions in each state, plus its concentration */
} changepoints_t;

/* The members of model_t that depend on the data; their context is a changepoints_t. */
ISA_DECLARE(model_t, changepoints_kernels);

/* Sets up `self`, which needs its alignment, and returns the model over it. */
model_t changepoints_init(changepoints_t *self, const gaussian_likelihood_t *summary, isa_t isa);

/* The prior of x given a configuration. Its rows are the shapes that are switched on, in order, and
 * then the level. */
void changepoints_make_prior(const changepoints_t *self, const uint8_t *x, gaussian_t *prior);

/* The step at the start of each epoch, given the coefficients `z` of that prior. */
void changepoints_compute_steps(const changepoints_t *self, const uint8_t *x, const double *z,
                                double *step);
