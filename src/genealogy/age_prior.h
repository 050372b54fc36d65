/* E[ln p(t)] for ln t ~ Normal(mean, sd), for thread_kernels.c only. */
#pragma once

#include "base/simd.h"
#include "genealogy/branch.h"

typedef struct {
    vf value, d_mean, d_sd;
} age_prior_t;

/* Eight-point Gauss-Hermite quadrature for the standard normal: ±node. */
static const float HERMITE_NODE[] = {0.53907981F, 1.63651904F, 2.80248586F, 4.14454719F};
static const float HERMITE_WEIGHT[] = {0.37301226F, 0.11723991F, 9.6352201e-3F, 1.1261454e-4F};

/* Linear between knots, and beyond the ends. */
SIMD_INLINE void add_node(const branch_prior_t *prior, vf mean, vf sd, float node, float weight,
                          age_prior_t *sum, vf count, branch_prior_t *gradient)
{
    vf knot_position = (mean + sd * node - BRANCH_LOWEST_KNOT) * BRANCH_KNOTS_PER_UNIT;
    vi knot = vi_from_float(vf_min(vf_max(knot_position, (vf){}), vf_splat(BRANCH_KNOTS - 2)));
    vf knot_fraction = knot_position - vf_from_int(knot), left = {}, right = {};
    for (int lane = 0; lane < SIMD_LANES; lane++) {
        left[lane] = prior->smooth[knot[lane]];
        right[lane] = prior->smooth[knot[lane] + 1];
    }
    vf slope = (right - left) * (weight * BRANCH_KNOTS_PER_UNIT);
    sum->value += weight * (left + knot_fraction * (right - left));
    sum->d_mean += slope;
    sum->d_sd += slope * node;
    for (int lane = 0; gradient != nullptr && lane < SIMD_LANES; lane++) {
        gradient->smooth[knot[lane]] += count[lane] * weight * (1 - knot_fraction[lane]);
        gradient->smooth[knot[lane] + 1] += count[lane] * weight * knot_fraction[lane];
    }
}

/* The normal distribution function from its density, within 1e-7 (Abramowitz and Stegun 26.2.17).
 */
SIMD_INLINE vf compute_normal_cdf(vf z, vf density)
{
    vf t = 1 / (1 + 0.2316419F * vf_abs(z));
    vf tail =
        density * t *
        (0.31938153F + t * (-0.35656378F + t * (1.7814779F + t * (-1.8212560F + t * 1.3302744F))));
    return vf_select(z > 0, 1 - tail, tail);
}

/* Adds `count` times the value's gradient to `gradient`, unless that is nullptr. */
SIMD_INLINE age_prior_t evaluate_age_prior(const branch_prior_t *prior, vf mean, vf sd, vf count,
                                           branch_prior_t *gradient)
{
    age_prior_t sum = {.value = vf_splat(-prior->jump[0])};
    for (size_t k = 0; k < sizeof HERMITE_NODE / sizeof *HERMITE_NODE; k++) {
        add_node(prior, mean, sd, HERMITE_NODE[k], HERMITE_WEIGHT[k], &sum, count, gradient);
        add_node(prior, mean, sd, -HERMITE_NODE[k], HERMITE_WEIGHT[k], &sum, count, gradient);
    }
    if (gradient != nullptr)
        gradient->jump[0] -= vf_sum(count);
    const vf precision = 1 / sd;
    for (size_t k = 1; k < prior->epoch_count; k++) {
        vf z = (mean - prior->ln_edge[k]) * precision;
        vf density = 0.39894228F * vf_exp(-0.5F * z * z), beyond = compute_normal_cdf(z, density);
        vf slope = prior->jump[k] * density * precision;
        sum.value -= prior->jump[k] * beyond;
        sum.d_mean -= slope;
        sum.d_sd += slope * z;
        if (gradient != nullptr)
            gradient->jump[k] -= vf_sum(count * beyond);
    }
    return sum;
}
