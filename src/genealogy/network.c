#include "genealogy/network.h"

#include <string.h>

#include "thread_kernels.h"

network_t network_create(arena_t *arena, encoder_shape_t shape, size_t extra, uint64_t seed)
{
    network_t self = {};
    self.encoder = encoder_reserve_parameters(&self.parameter_count, TOKEN_FEATURES, shape);
    self.heads = heads_reserve_parameters(&self.parameter_count, shape.width);
    self.value = arena_array(arena, float, self.parameter_count + extra);
    if (self.value != nullptr) {
        rng_t rng = rng_stream(seed, 0);
        encoder_randomise(&self.encoder, self.value, &rng);
        heads_initialise(&self.heads, self.value, &rng);
    }
    return self;
}

size_t network_choose_window_sites(size_t haplotype_count)
{
    static constexpr size_t SITES_PER_HAPLOTYPE = 10;
    static constexpr size_t MIN_SITES = 256;
    static constexpr size_t MAX_TOKENS = 40960;
    return min_size(max_size(SITES_PER_HAPLOTYPE * haplotype_count, MIN_SITES),
                    MAX_TOKENS / haplotype_count);
}

network_tape_t network_create_tape(const network_t *self, arena_t *arena,
                                   const haplotype_panel_t *panel, size_t sites, isa_t isa)
{
    const size_t n = panel->haplotype_count;
    network_tape_t tape = {
        .inputs = network_inputs_init(arena, panel, sites),
        .encoder = encoder_create_tape(&self->encoder, arena, n, sites),
        .d_latent = arena_array(arena, float, (sites * n * self->encoder.shape.width)),
        .scratch =
            arena_alloc(arena, ISA_SELECT(thread_kernels, isa)->get_scratch_bytes(n, sites), 1)};
    tape.heads = heads_create_tape(&self->heads, arena, n, tape.inputs.padded, sites);
    return tape;
}

double network_estimate_site_seconds(encoder_shape_t shape, size_t haplotype_count)
{
    const double pair_seconds = 80e-9, multiply_add_seconds = 0.06e-9, n = (double)haplotype_count;
    const size_t multiply_adds = 3 * (16 * shape.layers + 5) * shape.width * shape.width;
    return n * (n * pair_seconds + (double)multiply_adds * multiply_add_seconds);
}

uint64_t network_estimate_tape_bytes(encoder_shape_t shape, size_t haplotype_count, size_t sites)
{
    size_t each_token = (18 * shape.layers + 11) * shape.width + 3 * haplotype_count + 100;
    return sites * haplotype_count * each_token * sizeof(float);
}

void network_encode(const network_t *self, const pass_t *pass, network_tape_t *tape)
{
    const size_t sites = tape->inputs.sites.span.count;
    tape->latent = encoder_forward(&self->encoder, pass, &tape->encoder, sites, tape->inputs.token);
    heads_forward(&self->heads, pass, &tape->heads, sites, tape->latent);
}

elbo_t network_elbo(const network_t *self, const pass_t *pass, const network_tape_t *tape,
                    const branch_prior_t *prior, float temperature, branch_prior_t *d_prior)
{
    const thread_kernels_t *kernels = ISA_SELECT(thread_kernels, pass->isa);
    lane_group_t group = {.inputs = &tape->inputs,
                          .heads = &self->heads,
                          .outputs = &tape->heads,
                          .pass = pass,
                          .prior = prior,
                          .temperature = temperature,
                          .to = tape->inputs.sites.span.count,
                          .starts_chain = true,
                          .scratch = tape->scratch};
    const size_t n = tape->heads.haplotypes;
    elbo_t elbo = {};
    for (; group.first_haplotype < n; group.first_haplotype += kernels->lanes) {
        kernels->forward(&group, nullptr, &elbo);
        if (pass->gradient != nullptr)
            kernels->backward(&group, d_prior);
    }
    if (pass->gradient != nullptr)
        memset(tape->d_latent, 0, group.to * n * self->encoder.shape.width * sizeof(float));
    return elbo;
}

void network_backward(const network_t *self, const pass_t *pass, const network_tape_t *tape)
{
    const size_t sites = tape->inputs.sites.span.count;
    heads_backward(&self->heads, pass, &tape->heads, sites, tape->latent, tape->d_latent);
    encoder_backward(&self->encoder, pass, &tape->encoder, sites, tape->inputs.token,
                     tape->d_latent);
}
