/* From the warm start and the heads' outputs to the proposal at one site, and back. */
#include "proposal.h"

#include <math.h>

#include "pair_mlp.h"

typedef enum {
    FEATURE_AHEAD,          /* the pair's ln t by the backward filter */
    FEATURE_AHEAD_DISTANCE, /* less the least over the haplotype's pairs */
    FEATURE_AHEAD_SD,
    FEATURE_DISTANCE, /* the same two by the full posterior */
    FEATURE_SD,
    FEATURE_CHILD_ONLY,
    FEATURE_PARENT_ONLY,
    FEATURE_LN_CARRIERS,
} pair_feature_t;

/* A pair is usually older than an external branch; features are centred in between. */
static constexpr float AHEAD_CENTRE = 1.5F;
static constexpr float NEAREST_CENTRE = 0.5F;
static constexpr float AHEAD_SD_CENTRE = 1.6F;
static constexpr float SD_CENTRE = 1.2F;
static constexpr float NEAREST_SHARPNESS =
    3; /* of the softmin over a haplotype's pairs, per ln t */
static constexpr float MIN_SD = 1e-3F;
static constexpr float MAX_LN_TIME = 20;
static constexpr float LARGE_VALUE = 1e30F;

/* One of the flow filter's moments, for parent j and the haplotypes from `first` on. */
SIMD_INLINE vf gather_moment(const network_inputs_t *inputs, const float *moment, size_t l,
                             size_t j, size_t first)
{
    const uint32_t *pair = inputs->pair_of + j * inputs->padded + first;
    moment += l * inputs->pair_count;
    if (first + SIMD_LANES <= j) /* these pairs lie side by side */
        return vf_load(moment + pair[0]);
    vf x = {};
    for (int lane = 0; lane < SIMD_LANES; lane++)
        x[lane] = moment[pair[lane]];
    return x;
}

SIMD_INLINE vi is_other(size_t j, size_t first)
{
    return vi_lanes() != (int32_t)j - (int32_t)first;
}

/* Field `field` of the group's tokens at site l, in an array of `width` floats a token. */
SIMD_INLINE vf load_tokens(const lane_group_t *group, const float *array, size_t width, size_t l)
{
    array += (l * group->inputs->sites.haplotype_count + group->first_haplotype) * width;
    vf x = {};
    for (size_t lane = 0; lane < get_group_size(group); lane++)
        x[lane] = array[lane * width];
    return x;
}

SIMD_INLINE void store_tokens(const lane_group_t *group, float *array, size_t width, size_t l, vf x)
{
    array += (l * group->inputs->sites.haplotype_count + group->first_haplotype) * width;
    for (size_t lane = 0; lane < get_group_size(group); lane++)
        array[lane * width] = x[lane];
}

static void describe_site(const lane_group_t *group, size_t l, float ln_unit)
{
    const network_inputs_t *inputs = group->inputs;
    const size_t n = inputs->sites.haplotype_count, first = group->first_haplotype;
    vf ahead[PANEL_MAX_HAPLOTYPES];
    vf nearest_ahead = vf_splat(LARGE_VALUE), nearest = nearest_ahead, total = {}, sd = {};
    for (size_t j = 0; j < n; j++) {
        vi other = is_other(j, first);
        ahead[j] = vf_select(other, gather_moment(inputs, inputs->flow.backward_mean, l, j, first),
                             vf_splat(LARGE_VALUE));
        nearest_ahead = vf_min(nearest_ahead, ahead[j]);
        nearest =
            vf_min(nearest, vf_select(other, gather_moment(inputs, inputs->flow.mean, l, j, first),
                                      nearest));
    }
    for (size_t j = 0; j < n; j++) {
        vf weight = vf_exp(NEAREST_SHARPNESS * (nearest_ahead - ahead[j]));
        total += weight;
        sd += weight * gather_moment(inputs, inputs->flow.backward_sd, l, j, first);
    }
    const float centre = ln_unit + NEAREST_CENTRE;
    float *token = inputs->token;
    store_tokens(group, token + TOKEN_NEAREST_AHEAD, TOKEN_FEATURES, l, nearest_ahead - centre);
    store_tokens(group, token + TOKEN_NEAREST, TOKEN_FEATURES, l, nearest - centre);
    store_tokens(group, token + TOKEN_NEAREST_SD, TOKEN_FEATURES, l, sd / total - 1);
    store_tokens(group, token + TOKEN_NEAREST_FRACTION, TOKEN_FEATURES, l, 1 / total);
}

void ISA_NAME(describe_neighbours)(const network_inputs_t *inputs)
{
    const float ln_unit = (float)log(inputs->panel->unit_gen);
    for (size_t l = 0; l < inputs->sites.span.count; l++)
        for (size_t first = 0; first < inputs->sites.haplotype_count; first += SIMD_LANES)
            describe_site(&(lane_group_t){.inputs = inputs, .first_haplotype = first}, l, ln_unit);
}

static void read_calls(const lane_group_t *group, size_t l, proposal_t *self)
{
    const network_inputs_t *inputs = group->inputs;
    const site_weights_t *site = &inputs->sites.site[l];
    const size_t n = inputs->sites.haplotype_count;
    const vf derived = load_tokens(group, inputs->token + TOKEN_DERIVED, TOKEN_FEATURES, l);
    const vf called = 1 - load_tokens(group, inputs->token + TOKEN_MISSING, TOKEN_FEATURES, l);
    const vf ancestral = called - derived, ln_carriers = vf_splat(logf(site->carriers) - 1);
    const float parent_derived[CALLS] = {0, 1, site->frequency};
    self->private_site = derived * (site->carriers == 1 ? site->true_probability : 0);
    self->exposure = called * site->exposure;
    for (size_t j = 0; j < n; j++) {
        candidate_t *c = &self->candidate[j];
        const uint8_t call = inputs->sites.call[l * n + j];
        c->other = is_other(j, group->first_haplotype);
        c->ln_copy = derived * (site->ln_copy[CALL_DERIVED][call] + site->bound_offset) +
                     ancestral * site->ln_copy[CALL_ANCESTRAL][call];
        c->feature[FEATURE_CHILD_ONLY] = derived * (1 - parent_derived[call]);
        c->feature[FEATURE_PARENT_ONLY] = ancestral * parent_derived[call];
        c->feature[FEATURE_LN_CARRIERS] = ln_carriers;
    }
}

static void read_filter(const lane_group_t *group, size_t l, proposal_t *self)
{
    const network_inputs_t *in = group->inputs;
    const size_t first = group->first_haplotype;
    const float ln_unit = logf((float)in->panel->unit_gen), centre = ln_unit + NEAREST_CENTRE;
    const vf nearest_ahead =
        load_tokens(group, in->token + TOKEN_NEAREST_AHEAD, TOKEN_FEATURES, l) + centre;
    const vf nearest = load_tokens(group, in->token + TOKEN_NEAREST, TOKEN_FEATURES, l) + centre;
    for (size_t j = 0; j < in->sites.haplotype_count; j++) {
        vf *feature = self->candidate[j].feature;
        vf ahead = gather_moment(in, in->flow.backward_mean, l, j, first);
        feature[FEATURE_AHEAD] = ahead - (ln_unit + AHEAD_CENTRE);
        feature[FEATURE_AHEAD_DISTANCE] = ahead - nearest_ahead;
        feature[FEATURE_AHEAD_SD] =
            2 * gather_moment(in, in->flow.backward_sd, l, j, first) - AHEAD_SD_CENTRE;
        feature[FEATURE_DISTANCE] = gather_moment(in, in->flow.mean, l, j, first) - nearest;
        feature[FEATURE_SD] = 2 * gather_moment(in, in->flow.sd, l, j, first) - SD_CENTRE;
    }
}

static float *get_affinity(const lane_group_t *group, size_t l, size_t j)
{
    const heads_tape_t *outputs = group->outputs;
    return outputs->affinity + (l * outputs->haplotypes + j) * outputs->padded +
           group->first_haplotype;
}

static void choose_parent(const lane_group_t *group, size_t l, const float *mix, proposal_t *self)
{
    const size_t n = group->outputs->haplotypes;
    vf best = vf_splat(-LARGE_VALUE), total = {};
    for (size_t j = 0; j < n; j++) {
        candidate_t *c = &self->candidate[j];
        vf score = mix[MIX_COPY] * c->ln_copy -
                   mix[MIX_DISTANCE] * c->feature[FEATURE_AHEAD_DISTANCE] + c->output[PAIR_SCORE] +
                   vf_load(get_affinity(group, l, j));
        c->ln_alpha = vf_select(c->other, score, vf_splat(-LARGE_VALUE));
        best = vf_max(best, c->ln_alpha);
    }
    for (candidate_t *c = self->candidate; c < self->candidate + n; c++) {
        c->alpha = vf_exp(c->ln_alpha - best); /* exactly 0 for the haplotype itself */
        total += c->alpha;
    }
    const vf fraction = 1 / total, ln_total = best + vf_log(total);
    vf entropy = {};
    for (candidate_t *c = self->candidate; c < self->candidate + n; c++) {
        c->pick = c->soft_pick = c->alpha *= fraction;
        c->ln_alpha = vf_select(c->other, c->ln_alpha - ln_total, (vf){});
        entropy -= c->alpha * c->ln_alpha;
    }
    self->parent_entropy = entropy;
}

/* The chain opens with a draw from p(t), not t p(t), and dividing a log-normal by t lowers its mean
 * by sd². Without that, short windows would bias every redraw towards young ages. */
static void choose_time(const lane_group_t *group, size_t l, const float *mix, proposal_t *self)
{
    vf mean = mix[MIX_AGE_SHIFT] + load_tokens(group, group->outputs->time, 2, l);
    for (candidate_t *c = self->candidate; c < self->candidate + group->outputs->haplotypes; c++) {
        c->age =
            mix[MIX_AGE_SLOPE] * (c->feature[FEATURE_AHEAD] + AHEAD_CENTRE) + c->output[PAIR_AGE];
        mean += c->alpha * c->age;
    }
    self->raw_sd = mix[MIX_SD] + load_tokens(group, group->outputs->time + 1, 2, l);
    const vf sd = self->time_slope = self->sd = vf_softplus(self->raw_sd) + MIN_SD;
    if (is_chain_start(group, l))
        mean -= sd * sd;
    self->ln_time = self->mean = mean;
    self->time = vf_exp(vf_min(mean + sd * sd / 2, vf_splat(MAX_LN_TIME)));
    self->ln_time_squared = mean * mean + sd * sd;
    self->ln_time_slope = (vf){};
}

static void choose_breaks(const lane_group_t *group, size_t l, const float *mix, proposal_t *self)
{
    const size_t n = group->outputs->haplotypes;
    const float ln_parents = logf((float)(n - 1));
    const vf shared = group->inputs->sites.site[l].ln_crossing + mix[MIX_BREAK_SHIFT] +
                      mix[MIX_BREAK_AGE] * self->mean +
                      2 * mix[MIX_BREAK_PRIVATE] * self->private_site +
                      load_tokens(group, group->outputs->breakpoint, 1, l);
    for (candidate_t *c = self->candidate; c < self->candidate + n; c++) {
        c->logit =
            shared - mix[MIX_BREAK_ALPHA] * (c->ln_alpha + ln_parents) + c->output[PAIR_BREAK];
        c->leave = c->soft_leave = c->beta = vf_sigmoid(c->logit);
    }
}

/* Gumbel-softmax for the parent, Gumbel-sigmoid for leaving it, and a reparameterised time. */
static void draw_choices(const lane_group_t *group, size_t l, proposal_t *self)
{
    const size_t n = group->outputs->haplotypes;
    const float inverse_temperature = 1 / group->temperature;
    rng_t rng = rng_stream(~group->pass->seed, l * n + group->first_haplotype);
    vf best = vf_splat(-LARGE_VALUE), total = {}, normal = {};
    for (candidate_t *c = self->candidate; c < self->candidate + n; c++) {
        vf exponential = vf_max(-vf_log(vf_uniform(rng_bits(&rng), vi_lanes())), vf_splat(1e-9F));
        c->pick = vf_select(c->other, c->ln_alpha - vf_log(exponential), vf_splat(-LARGE_VALUE));
        best = vf_max(best, c->pick);
        vf u = vf_uniform(rng_bits(&rng), vi_lanes()), noisy = c->logit + vf_log(u / (1 - u));
        c->leave = -vf_from_int(noisy > 0);
        c->soft_leave = vf_sigmoid(noisy * inverse_temperature);
    }
    vi chosen = {};
    for (candidate_t *c = self->candidate; c < self->candidate + n; c++) {
        total += c->soft_pick = vf_exp((c->pick - best) * inverse_temperature);
        vi wins = (c->pick == best) & ~chosen;
        c->pick = -vf_from_int(wins);
        chosen |= wins;
    }
    for (candidate_t *c = self->candidate; c < self->candidate + n; c++)
        c->soft_pick /= total;
    for (int lane = 0; lane < SIMD_LANES; lane++)
        normal[lane] = (float)rng_normal(&rng);
    self->time_slope = self->ln_time_slope = normal;
    self->ln_time = self->mean + self->sd * normal;
    self->time = vf_exp(vf_min(self->ln_time, vf_splat(MAX_LN_TIME)));
}

void ISA_NAME(compute_proposal)(const lane_group_t *group, size_t l, proposal_t *self)
{
    const float *value = group->pass->value, *mix = value + group->heads->mix;
    read_calls(group, l, self);
    read_filter(group, l, self);
    pair_mlp_forward(&group->heads->pair, value, self->candidate, group->outputs->haplotypes);
    choose_parent(group, l, mix, self);
    choose_time(group, l, mix, self);
    choose_breaks(group, l, mix, self);
    if (group->temperature > 0)
        draw_choices(group, l, self);
}

/* Returns the gradient of the logits' common term. */
static vf breaks_backward(const lane_group_t *group, size_t l, float inverse_temperature,
                          proposal_t *self)
{
    const size_t n = group->outputs->haplotypes;
    const float ln_parents = logf((float)(n - 1));
    vf d_shared = {}, d_weight = {};
    for (candidate_t *c = self->candidate; c < self->candidate + n; c++) {
        vf d = c->d_logit + c->d_leave * c->soft_leave * (1 - c->soft_leave) * inverse_temperature;
        c->output[PAIR_BREAK] = d;
        d_shared += d;
        d_weight -= d * (c->ln_alpha + ln_parents);
    }
    vf *d_mix = self->gradient.mix;
    d_mix[MIX_BREAK_ALPHA] += d_weight;
    d_mix[MIX_BREAK_SHIFT] += d_shared;
    d_mix[MIX_BREAK_AGE] += d_shared * self->mean;
    d_mix[MIX_BREAK_PRIVATE] += d_shared * 2 * self->private_site;
    store_tokens(group, group->outputs->breakpoint, 1, l, d_shared);
    return d_shared;
}

/* Completes `d_mean`. */
static void time_backward(const lane_group_t *group, size_t l, proposal_t *self)
{
    const vf through_time = self->d_time * self->time;
    const vf d_mean = self->d_mean += self->d_ln_time + through_time;
    vf d_sd = self->d_sd + self->d_ln_time * self->ln_time_slope + through_time * self->time_slope;
    if (is_chain_start(group, l))
        d_sd -= 2 * self->sd * d_mean;
    const vf d_raw_sd = d_sd * vf_sigmoid(self->raw_sd);
    vf d_slope = {};
    for (candidate_t *c = self->candidate; c < self->candidate + group->outputs->haplotypes; c++) {
        c->output[PAIR_AGE] = d_mean * c->alpha;
        d_slope += c->output[PAIR_AGE] * (c->feature[FEATURE_AHEAD] + AHEAD_CENTRE);
    }
    self->gradient.mix[MIX_AGE_SLOPE] += d_slope;
    self->gradient.mix[MIX_AGE_SHIFT] += d_mean;
    self->gradient.mix[MIX_SD] += d_raw_sd;
    store_tokens(group, group->outputs->time, 2, l, d_mean);
    store_tokens(group, group->outputs->time + 1, 2, l, d_raw_sd);
}

/* With g the gradient of ln α, that of the scores is g - α Σg. */
static void parent_backward(const lane_group_t *group, size_t l, float inverse_temperature,
                            const float *mix, proposal_t *self)
{
    const size_t n = group->outputs->haplotypes;
    vf mean_value = {}, total = {}, d_copy = {}, d_distance = {};
    for (const candidate_t *c = self->candidate; c < self->candidate + n; c++)
        mean_value += c->soft_pick * c->d_pick;
    for (candidate_t *c = self->candidate; c < self->candidate + n; c++) {
        vf g = c->soft_pick * (c->d_pick - mean_value) * inverse_temperature -
               mix[MIX_BREAK_ALPHA] * c->output[PAIR_BREAK] +
               c->alpha * (self->d_mean * c->age - self->d_parent_entropy * c->ln_alpha);
        total += c->output[PAIR_SCORE] = g;
    }
    for (size_t j = 0; j < n; j++) {
        candidate_t *c = &self->candidate[j];
        vf d = c->output[PAIR_SCORE] -= c->alpha * total;
        vf_store(get_affinity(group, l, j), d);
        d_copy += d * c->ln_copy;
        d_distance -= d * c->feature[FEATURE_AHEAD_DISTANCE];
    }
    self->gradient.mix[MIX_COPY] += d_copy;
    self->gradient.mix[MIX_DISTANCE] += d_distance;
}

void ISA_NAME(proposal_backward)(const lane_group_t *group, size_t l, proposal_t *self)
{
    const float *value = group->pass->value, *mix = value + group->heads->mix;
    const float inverse_temperature = group->temperature > 0 ? 1 / group->temperature : 1;
    self->d_mean += mix[MIX_BREAK_AGE] * breaks_backward(group, l, inverse_temperature, self);
    time_backward(group, l, self);
    parent_backward(group, l, inverse_temperature, mix, self);
    pair_mlp_backward(&group->heads->pair, value, self, group->outputs->haplotypes);
}

void ISA_NAME(proposal_finish)(const lane_group_t *group, const proposal_t *self)
{
    float *gradient = group->pass->gradient;
    add_linear_gradient(&group->heads->pair.first, (const vf *)self->gradient.first, gradient);
    add_linear_gradient(&group->heads->pair.second, (const vf *)self->gradient.second, gradient);
    for (size_t k = 0; k < MIXES; k++)
        gradient[group->heads->mix + k] += vf_sum(self->gradient.mix[k]);
}
