/* The MLP on each pair's features, for proposal.c only. It runs n² times a site on a few numbers,
 * so it stays in vectors of haplotypes, where a matrix product would spend its time on memory. */
#pragma once

#include "proposal.h"

static constexpr int UNROLLED_UNITS =
    8; /* independent sums, enough to hide the latency of a multiply-add */

SIMD_INLINE void pair_mlp_first(const float *weight, const float *bias, candidate_t *c)
{
    for (size_t first = 0; first < PAIR_HIDDEN; first += UNROLLED_UNITS) {
        vf sum[UNROLLED_UNITS];
        for (size_t h = 0; h < UNROLLED_UNITS; h++)
            sum[h] = vf_splat(bias[first + h]);
#pragma GCC unroll 1
        for (size_t k = 0; k < PAIR_FEATURES; k++)
            for (size_t h = 0; h < UNROLLED_UNITS; h++)
                sum[h] += weight[(first + h) * PAIR_FEATURES + k] * c->feature[k];
        for (size_t h = 0; h < UNROLLED_UNITS; h++)
            c->hidden[first + h] = sum[h];
    }
}

/* A GELU is one long chain of dependent operations; in two loops, more of them overlap. */
SIMD_INLINE void pair_mlp_activate(candidate_t *c)
{
    for (size_t h = 0; h < PAIR_HIDDEN; h++)
        c->gate[h] = vf_gelu_odds(c->hidden[h]);
    for (size_t h = 0; h < PAIR_HIDDEN; h++) {
        c->gate[h] = 1 / (1 + c->gate[h]);
        c->active[h] = c->hidden[h] * c->gate[h];
    }
}

SIMD_INLINE void pair_mlp_second(const float *weight, const float *bias, candidate_t *c)
{
    vf sum[PAIR_OUTPUTS];
    for (size_t o = 0; o < PAIR_OUTPUTS; o++)
        sum[o] = vf_splat(bias[o]);
#pragma GCC unroll 1
    for (size_t h = 0; h < PAIR_HIDDEN; h++)
        for (size_t o = 0; o < PAIR_OUTPUTS; o++)
            sum[o] += weight[o * PAIR_HIDDEN + h] * c->active[h];
    for (size_t o = 0; o < PAIR_OUTPUTS; o++)
        c->output[o] = sum[o];
}

static inline void pair_mlp_forward(const mlp_t *mlp, const float *value, candidate_t *candidate,
                                    size_t count)
{
    for (candidate_t *c = candidate; c < candidate + count; c++) {
        pair_mlp_first(value + mlp->first.weight, value + mlp->first.bias, c);
        pair_mlp_activate(c);
        pair_mlp_second(value + mlp->second.weight, value + mlp->second.bias, c);
    }
}

/* One hidden unit at a time, so that its twelve sums stay in registers. */
static inline void pair_mlp_backward(const mlp_t *mlp, const float *value, proposal_t *self,
                                     size_t count)
{
    const float *weight = value + mlp->second.weight;
    for (candidate_t *c = self->candidate; c < self->candidate + count; c++)
        for (size_t h = 0; h < PAIR_HIDDEN; h++)
            c->hidden[h] = vf_gelu_slope(c->hidden[h], c->gate[h]);
    for (size_t h = 0; h < PAIR_HIDDEN; h++) {
        vf first[PAIR_FEATURES + 1] = {}, second[PAIR_OUTPUTS] = {};
        for (const candidate_t *c = self->candidate; c < self->candidate + count; c++) {
            vf d = {};
            for (size_t o = 0; o < PAIR_OUTPUTS; o++) {
                d += weight[o * PAIR_HIDDEN + h] * c->output[o];
                second[o] += c->output[o] * c->active[h];
            }
            d *= c->hidden[h];
            for (size_t k = 0; k < PAIR_FEATURES; k++)
                first[k] += d * c->feature[k];
            first[PAIR_FEATURES] += d;
        }
        for (size_t k = 0; k <= PAIR_FEATURES; k++)
            self->gradient.first[h][k] += first[k];
        for (size_t o = 0; o < PAIR_OUTPUTS; o++)
            self->gradient.second[o][h] += second[o];
    }
    for (size_t j = 0; j < count; j++)
        for (size_t o = 0; o < PAIR_OUTPUTS; o++)
            self->gradient.second[o][PAIR_HIDDEN] += self->candidate[j].output[o];
}

/* `sums` is [outputs][inputs + 1], with the bias last. */
static inline void add_linear_gradient(const linear_t *layer, const vf *sums, float *gradient)
{
    for (size_t o = 0; o < layer->outputs; o++) {
        for (size_t i = 0; i < layer->inputs; i++)
            gradient[layer->weight + o * layer->inputs + i] += vf_sum(*sums++);
        gradient[layer->bias + o] += vf_sum(*sums++);
    }
}
