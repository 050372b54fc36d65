/* The proposals define a Markov chain along the genome. The ELBO is linear in three expectations
 * for each parent j, P(j), E[t; j] and E[ln t; j], which follow a recurrence; so it needs no
 * sampling. The backward pass keeps only those, and makes each site's proposal again. */
#include "thread_kernels.h"

#include <math.h>

#include "age_prior.h"
#include "proposal.h"

static constexpr float HALF_LN_2_PI_E = 1.4189385F;
static constexpr float NORMAL_97_5 = 1.959964F;
/* The posterior of ln t has a longer lower tail than the fitted normal. This factor on the lower
 * margin calibrates it in simulations. */
static constexpr float LOWER_TAIL_FACTOR = 1.5F;

/* Expectations on the event that the parent is j; in the backward pass, their gradients. */
typedef struct {
    vf probability, time, ln_time;
    vf ln_time_squared; /* for intervals only */
} state_t;

/* The forward pass's record of one site. */
typedef struct {
    vf redraw; /* the probability of one; 1 where the chain opens, and 0 in unused lanes */
    age_prior_t prior;
    state_t state[]; /* [haplotypes] */
} record_t;

static size_t get_carry_bytes(size_t haplotypes)
{
    return sizeof(record_t) + haplotypes * sizeof(state_t);
}

static size_t get_proposal_bytes(size_t haplotypes)
{
    return sizeof(proposal_t) + haplotypes * sizeof(candidate_t);
}

/* The proposal; then records for the gradients, for the site before the first, and for each site.
 */
static size_t get_scratch_bytes(size_t haplotypes, size_t sites)
{
    return get_proposal_bytes(haplotypes) + (sites + 2) * get_carry_bytes(haplotypes);
}

static record_t *get_record(const lane_group_t *group, size_t index)
{
    const size_t n = group->outputs->haplotypes;
    return (record_t *)((char *)group->scratch + get_proposal_bytes(n) +
                        index * get_carry_bytes(n));
}

static record_t *get_previous_record(const lane_group_t *group, size_t l)
{
    return get_record(group, l - group->from + 1);
}

SIMD_INLINE vf compute_break_entropy(const candidate_t *c)
{
    return vf_softplus(c->logit) - c->beta * c->logit;
}

/* E[ln of the prior of a redrawn parent and time]. The first draw is from p(t), and later ones
 * from t p(t)/E[t]. */
static vf compute_redraw_prior(const lane_group_t *group, size_t l, const proposal_t *proposal,
                               vf ln_density)
{
    ln_density -= logf((float)(group->outputs->haplotypes - 1));
    return is_chain_start(group, l) ? ln_density
                                    : ln_density + proposal->mean - group->prior->ln_mean;
}

static vf compute_time_entropy(const proposal_t *proposal)
{
    return proposal->mean + vf_log(proposal->sd) + HALF_LN_2_PI_E;
}

/* Returns the probability of a redraw. */
static vf weigh_leaving(const site_weights_t *site, size_t n, const proposal_t *proposal,
                        const state_t *before, vf *term)
{
    vf redraw = {}, prior = {}, entropy = {};
    for (size_t j = 0; j < n; j++) {
        const candidate_t *c = &proposal->candidate[j];
        redraw += c->leave * before[j].probability;
        prior +=
            c->leave * before[j].ln_time + (c->leave / 2 - 1) * site->crossing * before[j].time;
        entropy += before[j].probability * compute_break_entropy(c);
    }
    term[TERM_BREAKPOINT_PRIOR] = prior + redraw * site->ln_crossing;
    term[TERM_BREAKPOINT_ENTROPY] = entropy;
    return redraw;
}

/* Returns the mutation term. */
static vf advance_states(size_t n, const proposal_t *proposal, vf redraw, const state_t *before,
                         state_t *after)
{
    vf mutation = {};
    for (size_t j = 0; j < n; j++) {
        const candidate_t *c = &proposal->candidate[j];
        vf stay = 1 - c->leave, arrive = redraw * c->pick;
        state_t next = {stay * before[j].probability + arrive,
                        stay * before[j].time + arrive * proposal->time,
                        stay * before[j].ln_time + arrive * proposal->ln_time,
                        stay * before[j].ln_time_squared + arrive * proposal->ln_time_squared};
        mutation += c->ln_copy * next.probability + proposal->private_site * next.ln_time -
                    proposal->exposure * next.time;
        after[j] = next;
    }
    return mutation;
}

static void forward_site(const lane_group_t *group, size_t l, elbo_t *elbo)
{
    const size_t n = group->outputs->haplotypes;
    proposal_t *proposal = group->scratch;
    const state_t *before = get_previous_record(group, l)->state;
    record_t *here = get_previous_record(group, l + 1);
    vf term[TERMS];
    ISA_NAME(compute_proposal)(group, l, proposal);
    vf redraw = weigh_leaving(&group->inputs->sites.site[l], n, proposal, before, term);
    if (is_chain_start(group, l))
        redraw = -vf_from_int(vi_lanes() < (int32_t)get_group_size(group));
    here->redraw = redraw;
    here->prior = evaluate_age_prior(group->prior, proposal->mean, proposal->sd, redraw, nullptr);
    term[TERM_MUTATION] = advance_states(n, proposal, redraw, before, here->state);
    term[TERM_COALESCENT_PRIOR] =
        redraw * compute_redraw_prior(group, l, proposal, here->prior.value);
    term[TERM_PARENT_ENTROPY] = redraw * proposal->parent_entropy;
    term[TERM_TIME_ENTROPY] = redraw * compute_time_entropy(proposal);
    for (int k = 0; k < TERMS; k++)
        elbo->term[k] += vf_sum(term[k]);
    elbo->tokens += (double)get_group_size(group);
}

static void forward(const lane_group_t *group, void *carry, elbo_t *elbo)
{
    const size_t bytes = get_carry_bytes(group->outputs->haplotypes);
    if (group->starts_chain)
        memset(get_previous_record(group, group->from), 0, bytes);
    else
        memcpy(get_previous_record(group, group->from), carry, bytes);
    for (size_t l = group->from; l < group->to; l++)
        forward_site(group, l, elbo);
    if (carry != nullptr)
        memcpy(carry, get_previous_record(group, group->to), bytes);
}

/* Adds the site's own term to `d`, and returns the ELBO's gradient in a redraw there. */
static vf arrive_backward(const lane_group_t *group, size_t l, proposal_t *proposal, state_t *d)
{
    const record_t *here = get_previous_record(group, l + 1);
    const vf redraw = here->redraw;
    vf redraw_value = compute_redraw_prior(group, l, proposal, here->prior.value) +
                      proposal->parent_entropy + compute_time_entropy(proposal);
    vf d_time = {}, d_ln_time = {};
    for (size_t j = 0; j < group->outputs->haplotypes; j++) {
        candidate_t *c = &proposal->candidate[j];
        d[j].probability += c->ln_copy;
        d[j].time -= proposal->exposure;
        d[j].ln_time += proposal->private_site;
        vf parent_value =
            d[j].probability + d[j].time * proposal->time + d[j].ln_time * proposal->ln_time;
        c->d_pick = redraw * parent_value;
        redraw_value += c->pick * parent_value;
        d_time += c->pick * d[j].time;
        d_ln_time += c->pick * d[j].ln_time;
    }
    proposal->d_parent_entropy = redraw;
    proposal->d_time = redraw * d_time;
    proposal->d_ln_time = redraw * d_ln_time;
    proposal->d_mean = redraw * (here->prior.d_mean + (is_chain_start(group, l) ? 1.0F : 2.0F));
    proposal->d_sd = redraw * (here->prior.d_sd + 1 / proposal->sd);
    return redraw_value;
}

/* Takes `d` back to the site before. Only differences among the gradients of P(j) matter, since
 * the P(j) sum to 1; so they are kept relative to a redraw, and do not grow along the window. */
static void leave_backward(const lane_group_t *group, size_t l, proposal_t *proposal,
                           vf redraw_value, state_t *d)
{
    const site_weights_t *site = &group->inputs->sites.site[l];
    const state_t *before = get_previous_record(group, l)->state;
    for (size_t j = 0; j < group->outputs->haplotypes; j++) {
        candidate_t *c = &proposal->candidate[j];
        state_t gain = {.probability = redraw_value + site->ln_crossing - d[j].probability,
                        .time = site->crossing / 2 - d[j].time,
                        .ln_time = 1 - d[j].ln_time};
        c->d_leave = gain.probability * before[j].probability + gain.time * before[j].time +
                     gain.ln_time * before[j].ln_time;
        c->d_logit = -before[j].probability * c->logit * c->beta * (1 - c->beta);
        d[j].probability += c->leave * gain.probability + compute_break_entropy(c) - redraw_value;
        d[j].time += c->leave * gain.time - site->crossing;
        d[j].ln_time += c->leave * gain.ln_time;
    }
}

static void backward(const lane_group_t *group, branch_prior_t *d_prior)
{
    proposal_t *proposal = group->scratch;
    state_t *d = get_record(group, 0)->state;
    memset(d, 0, group->outputs->haplotypes * sizeof *d);
    memset(&proposal->gradient, 0, sizeof proposal->gradient);
    for (size_t l = group->to; l-- > group->from;) {
        ISA_NAME(compute_proposal)(group, l, proposal);
        leave_backward(group, l, proposal, arrive_backward(group, l, proposal, d), d);
        ISA_NAME(proposal_backward)(group, l, proposal);
        if (d_prior != nullptr) {
            vf redraw = get_previous_record(group, l + 1)->redraw;
            evaluate_age_prior(group->prior, proposal->mean, proposal->sd, redraw, d_prior);
            d_prior->ln_mean -= is_chain_start(group, l) ? 0 : vf_sum(redraw);
        }
    }
    ISA_NAME(proposal_finish)(group, proposal);
}

/* The age is a mixture of log-normals, which is reported as the one with the same two moments. */
static void describe(const lane_group_t *group, float *value)
{
    const size_t n = group->outputs->haplotypes;
    const float ln_unit = (float)log(group->inputs->panel->unit_gen);
    for (size_t l = group->from; l < group->to; l++, value += COLUMNS * n) {
        const record_t *here = get_previous_record(group, l + 1);
        vf column[COLUMNS] = {}, mean = {}, square = {};
        for (size_t j = 0; j < n; j++) {
            vi better = here->state[j].probability > column[COLUMN_PROBABILITY];
            column[COLUMN_PARENT] = vf_select(better, vf_splat((float)j), column[COLUMN_PARENT]);
            column[COLUMN_PROBABILITY] =
                vf_max(column[COLUMN_PROBABILITY], here->state[j].probability);
            mean += here->state[j].ln_time;
            square += here->state[j].ln_time_squared;
        }
        vf margin = NORMAL_97_5 * vf_sqrt(vf_max(square - mean * mean, (vf){}));
        column[COLUMN_PROBABILITY] = vf_min(column[COLUMN_PROBABILITY], vf_splat(1));
        column[COLUMN_MEDIAN] = mean + ln_unit;
        column[COLUMN_LOWER] = mean + ln_unit - LOWER_TAIL_FACTOR * margin;
        column[COLUMN_UPPER] = mean + ln_unit + margin;
        if (!is_chain_start(group, l))
            column[COLUMN_BREAKPOINT] = vf_min(here->redraw, vf_splat(1));
        for (size_t k = 0; k < COLUMNS; k++)
            memcpy(value + k * n + group->first_haplotype, &column[k],
                   get_group_size(group) * sizeof(float));
    }
}

static segment_t redraw_lane(const lane_group_t *group, size_t l, size_t lane, rng_t *rng)
{
    const proposal_t *proposal = group->scratch;
    const size_t n = group->outputs->haplotypes;
    double alpha[PANEL_MAX_HAPLOTYPES];
    for (size_t j = 0; j < n; j++)
        alpha[j] = proposal->candidate[j].alpha[lane];
    double ln_time = proposal->mean[lane] + proposal->sd[lane] * rng_normal(rng);
    return (segment_t){group->inputs->sites.span.first + l, rng_choose(rng, alpha, n),
                       group->inputs->panel->unit_gen * exp(ln_time)};
}

static void draw(const lane_group_t *group, const decoding_t *decoding, site_range_t reported,
                 size_t *parent)
{
    proposal_t *proposal = group->scratch;
    const size_t each = decoding->draw_count, first = group->first_haplotype * each;
    for (size_t l = group->from; l < group->to; l++) {
        ISA_NAME(compute_proposal)(group, l, proposal);
        for (size_t k = first; k < first + get_group_size(group) * each; k++) {
            const size_t lane = (k - first) / each;
            thread_draw_t *thread = &decoding->draw[k];
            if (!is_chain_start(group, l) &&
                rng_uniform(&thread->rng) >= proposal->candidate[parent[k]].beta[lane])
                continue;
            segment_t segment = redraw_lane(group, l, lane, &thread->rng);
            parent[k] = segment.parent;
            draw_add(thread, reported, segment);
        }
    }
}

const thread_kernels_t ISA_NAME(thread_kernels) = {
    SIMD_LANES, get_scratch_bytes, get_carry_bytes, ISA_NAME(describe_neighbours),
    forward,    backward,          describe,        draw};
