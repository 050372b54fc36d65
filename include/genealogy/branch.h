/* The prior of a thread's age: the length of an external branch among n haplotypes. With
 * u = ∫dt/2N, the branch outlasts t with probability S(u) = Σ_{a=2..n} c_a exp(-a(a-1)u/2), where
 *
 *     c_a = (2a-1) a(a-1)/(n(n-1)) Π_{b<a} (n-b)/(n+b),
 *
 * and its density is p(t) = -S'(u)/2N(t). Every term is positive, so nothing cancels. */
#pragma once

#include <stdint.h>

#include "coalescent/history.h"

double branch_compute_mean_gen(size_t haplotype_count, const history_t *history);

static constexpr int BRANCH_BINS = 48;

/* Bins evenly spaced in ln t; the first and the last take in the tails. */
typedef struct {
    float time[BRANCH_BINS];   /* the middle of each */
    float mass[BRANCH_BINS];   /* under p */
    float redraw[BRANCH_BINS]; /* under t p(t)/E[t] */
    float ln_lowest, ln_width; /* bin b starts at ln_lowest + b ln_width */
} branch_bins_t;

branch_bins_t branch_create_bins(size_t haplotype_count, const history_t *history, double unit_gen);

static constexpr int BRANCH_KNOTS = 257;
static constexpr int BRANCH_KNOTS_PER_UNIT = 16;
static constexpr int BRANCH_LOWEST_KNOT = -8;

/* ln p(t) = smooth(ln t) - Σ_k jump[k]·[ln t ≥ ln_edge[k]]. The first part suits quadrature; the
 * second, which is ln 2N(t), has steps that quadrature would miss. The same type holds gradients.
 */
typedef struct {
    float smooth[BRANCH_KNOTS]; /* ln(-S') at knots evenly spaced in ln t */
    float ln_edge[MAX_EPOCHS];  /* the first is -∞ */
    float jump[MAX_EPOCHS];
    float ln_mean; /* ln E[t] */
    uint32_t epoch_count;
} branch_prior_t;

branch_prior_t branch_create_prior(size_t haplotype_count, const history_t *history,
                                   double unit_gen);

/* From the gradient of a prior's fields to that of each epoch's ln N. */
void branch_prior_backward(size_t haplotype_count, const history_t *history, double unit_gen,
                           const branch_prior_t *gradient, double *d_ln_size);
