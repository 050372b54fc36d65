/* A pair's chain under one history, diagonalised.
 *
 * With p the stationary mass, the generator Q is symmetric once scaled by √p, and so is
 * A = Q - diag(rate). The likelihood of a sequence is √pᵀ e^{A d_0} H e^{A d_1} H ... e^{A d_n} √p,
 * where H is diag(rate) for a site and e^{Qw} - e^{Aw} for a bin of width w. An uncalled gap is
 * e^{Qd}. With an uncallable fraction the chain has a second layer of states, whose rates are 0. */
#pragma once

#include "base/status.h"
#include "coalescent/observation.h"
#include "smc/scan.h"

/* What a chain depends on besides its parameters. Only `grid` and `layout` are required. */
typedef struct {
    const grid_t *grid;
    const parameter_layout_t *layout;
    uint32_t bin_bp;
    const double *within_x;          /* see states_init() */
    const double *filtered_fraction; /* [STATES] the fraction of sites that a filter removed */
    observation_t observation;       /* the layout's groups override its members */
    bool fixes_false_rate; /* PARAMETER_LN_FALSE_RATE is for other terms, and overrides nothing */
} pair_hmm_settings_t;

/* Read-only once built, so threads may share it. Aligned to 64 bytes: take it from an arena. */
typedef struct {
    scan_model_t model;
    size_t state_count; /* n: STATES for each layer */
    states_t states;
    size_t parameter_count;
    states_t slope[MAX_PARAMETERS];
    double bin;                        /* w in the grid's units, or 0 for sites */
    double root_ratio[STATES][STATES]; /* √(p_b/p_a) for a < b */

    /* The eigenvectors of A, one in each row. The posterior at a position is in proportion to
     * (basisᵀ forward)∘(basisᵀ backward), times the rate at a heterozygous site. */
    chain_matrix_t basis; /* [n][n], as are the other matrices */
    double eigenvalue[MAX_CHAIN_STATES];
    double uncalled_eigenvalue[MAX_CHAIN_STATES]; /* of Q */
    chain_matrix_t uncalled_basis;      /* the eigenvectors of Q, in the eigenbasis of A */
    chain_matrix_t site;                /* H in the eigenbasis of A */
    double root_mass[MAX_CHAIN_STATES]; /* √p */
    double start[MAX_CHAIN_STATES];     /* √p in the eigenbasis of A */
} pair_hmm_t;

/* `parameter` is in the order of the layout. */
status_t pair_hmm_init(pair_hmm_t *self, const pair_hmm_settings_t *setting,
                       const double *parameter, error_info_t *error);

const scan_kernels_t *pair_hmm_select_kernels(const pair_hmm_t *self, isa_t isa);

/* The gradient of the log-likelihood of the sequences behind `sums`. */
void pair_hmm_compute_gradient(const pair_hmm_t *self, const scan_sums_t *sums, double *gradient);
