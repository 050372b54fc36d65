/* What the heads propose at one site, for kernel sources only: a thread leaves parent j with
 * probability β_j, and is then redrawn from α × LogNormal(mean, sd). */
#pragma once

#include "nn/activation.h"
#include "thread_kernels.h"

/* One possible parent. */
typedef struct {
    vf feature[PAIR_FEATURES];
    vf hidden[PAIR_HIDDEN]; /* the pair MLP's, before its GELU; and later the GELU's slope */
    vf gate[PAIR_HIDDEN], active[PAIR_HIDDEN];
    vf output[PAIR_OUTPUTS]; /* and later their gradients */
    vi other;                /* false where it is the thread's own haplotype */
    vf ln_copy;
    vf age; /* the ln t that it suggests */
    vf ln_alpha, alpha, logit, beta;

    /* What the chain uses for α and β: themselves, or the Gumbel estimator's hard draws. Gradients
     * pass straight through to the soft versions. */
    vf pick, soft_pick, leave, soft_leave;

    /* The chain fills these. `d_logit` is only the part that does not come through `leave`. */
    vf d_pick, d_leave, d_logit;
} candidate_t;

typedef struct {
    vf private_site; /* where the haplotype alone has the derived allele, its true_probability */
    vf exposure;
    vf parent_entropy;
    vf mean, raw_sd, sd;

    /* What the chain uses for E[t], E[ln t] and E[ln² t]; and the slopes by sd of ln_time and of
     * the logarithm of `time`. */
    vf time, ln_time, ln_time_squared, ln_time_slope, time_slope;

    /* The chain fills these; `d_mean` and `d_sd` with only the parts that come by no other field.
     */
    vf d_parent_entropy, d_time, d_ln_time, d_mean, d_sd;

    /* Sums over sites, lane by lane. */
    struct {
        vf first[PAIR_HIDDEN][PAIR_FEATURES + 1], second[PAIR_OUTPUTS][PAIR_HIDDEN + 1];
        vf mix[MIXES];
    } gradient;

    candidate_t candidate[]; /* [haplotypes] */
} proposal_t;

/* The lanes that hold a haplotype. */
static inline size_t get_group_size(const lane_group_t *group)
{
    return min_size(SIMD_LANES, group->inputs->sites.haplotype_count - group->first_haplotype);
}

static inline bool is_chain_start(const lane_group_t *group, size_t l)
{
    return group->starts_chain && l == group->from;
}

void ISA_NAME(compute_proposal)(const lane_group_t *group, size_t l, proposal_t *self);
void ISA_NAME(proposal_backward)(const lane_group_t *group, size_t l, proposal_t *self);

/* Adds the sums in `gradient` to the pass's. */
void ISA_NAME(proposal_finish)(const lane_group_t *group, const proposal_t *self);

void ISA_NAME(describe_neighbours)(const network_inputs_t *inputs);
