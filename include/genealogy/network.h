/* The network on one window of sites: encoder, heads and thread ELBO. */
#pragma once

#include "genealogy/branch.h"
#include "genealogy/decoding.h"
#include "genealogy/elbo.h"
#include "genealogy/encoder.h"
#include "genealogy/heads.h"
#include "genealogy/inputs.h"

typedef struct {
    encoder_t encoder;
    heads_t heads;
    size_t parameter_count;
    float *value;
} network_t;

/* The untrained network, which gives the warm start. `value` has capacity for `extra` more
 * parameters.
 */
network_t network_create(arena_t *arena, encoder_shape_t shape, size_t extra, uint64_t seed);

/* A window should hold several threads, whose length in sites grows with the number of haplotypes;
 * but its memory grows as their square. */
size_t network_choose_window_sites(size_t haplotype_count);

/* What one thread needs for a window. */
typedef struct {
    network_inputs_t inputs;
    encoder_tape_t encoder;
    heads_tape_t heads;
    const float *latent; /* [sites][haplotypes][width] */
    float *d_latent;
    void *scratch;
} network_tape_t;

network_tape_t network_create_tape(const network_t *self, arena_t *arena,
                                   const haplotype_panel_t *panel, size_t sites, isa_t isa);

static constexpr int NETWORK_MAX_TAPES = 4; /* in use at once, however many threads there are */

/* The estimated CPU time to train on one site; decoding takes half of it. */
double network_estimate_site_seconds(encoder_shape_t shape, size_t haplotype_count);

/* The estimated size of a tape. */
uint64_t network_estimate_tape_bytes(encoder_shape_t shape, size_t haplotype_count, size_t sites);

/* A step is network_inputs_fill() on the tape's inputs, and then these three in turn. */
void network_encode(const network_t *self, const pass_t *pass, network_tape_t *tape);

/* `temperature` is the Gumbel estimator's, or 0 for the closed form. If the pass has a gradient,
 * this begins the backward pass: it clears `d_latent`, to which the caller may then add, and adds
 * to `d_prior` unless that is nullptr. */
elbo_t network_elbo(const network_t *self, const pass_t *pass, const network_tape_t *tape,
                    const branch_prior_t *prior, float temperature, branch_prior_t *d_prior);

void network_backward(const network_t *self, const pass_t *pass, const network_tape_t *tape);

/* Gives the ELBO of the spans with their flanks, to set beside exact_threads_decode()'s evidence.
 */
status_t network_decode(const network_t *self, const decoding_t *decoding, size_t window_sites,
                        elbo_t *elbo, error_info_t *error);
