/* The encoder has a short receptive field, so overlapping windows are encoded side by
 * side, in batches, and only their interiors are used. One chain then runs through them, in
 * parallel over the groups of haplotypes. */
#include "base/parallel.h"
#include "genealogy/network.h"
#include "thread_kernels.h"

typedef struct {
    network_tape_t tape;
    site_range_t interior;
    float *value; /* [window_sites][COLUMNS][haplotypes] */
    status_t status;
    error_info_t error;
} chunk_t;

typedef struct {
    const network_t *network;
    const decoding_t *decoding;
    const thread_kernels_t *kernels;
    pass_t pass;
    branch_prior_t prior;
    size_t window_sites;
    size_t halo; /* sites on each side of a window's interior */
    size_t sites, sites_done;

    weighted_sites_t weighted_sites;
    size_t span;
    size_t chunk_count, batch_chunk_count;
    chunk_t chunk[NETWORK_MAX_TAPES];

    size_t group_count;
    char *carry;    /* one for each group */
    elbo_t *elbo;   /* [group_count] */
    size_t *parent; /* of each draw */
} window_decoder_t;

/* The span with up to `flank` more sites of the interval on each side. */
static site_range_t widen_range(const window_decoder_t *self, site_range_t span, size_t flank)
{
    const site_range_t whole = self->weighted_sites.span;
    size_t before = min_size(flank, span.first - whole.first);
    size_t after = min_size(flank, whole.first + whole.count - span.first - span.count);
    return (site_range_t){span.contig, span.first - before, before + span.count + after};
}

static void encode_chunk(void *context, size_t index, size_t worker)
{
    (void)worker;
    window_decoder_t *self = context;
    chunk_t *chunk = &self->chunk[index];
    const weighted_sites_t seen = weighted_sites_slice(
        &self->weighted_sites, widen_range(self, chunk->interior, DECODING_FLANK));
    unsigned saved = isa_flush_denormals();
    chunk->status = network_inputs_fill(&chunk->tape.inputs, &seen,
                                        widen_range(self, chunk->interior, self->halo),
                                        self->pass.isa, &chunk->error);
    if (chunk->status == STATUS_OK)
        network_encode(self->network, &self->pass, &chunk->tape);
    isa_restore_denormals(saved);
}

static void decode_group(void *context, size_t index, size_t worker)
{
    const window_decoder_t *self = context;
    const decoding_t *decoding = self->decoding;
    char *carry =
        self->carry + index * self->kernels->get_carry_bytes(self->weighted_sites.haplotype_count);
    elbo_t elbo = self->elbo[index];
    unsigned saved = isa_flush_denormals();
    for (const chunk_t *chunk = self->chunk; chunk < self->chunk + self->batch_chunk_count;
         chunk++) {
        const size_t from = chunk->interior.first - chunk->tape.inputs.sites.span.first;
        const lane_group_t group = {.inputs = &chunk->tape.inputs,
                                    .heads = &self->network->heads,
                                    .outputs = &chunk->tape.heads,
                                    .pass = &self->pass,
                                    .prior = &self->prior,
                                    .first_haplotype = index * self->kernels->lanes,
                                    .from = from,
                                    .to = from + chunk->interior.count,
                                    .starts_chain =
                                        chunk->interior.first == self->weighted_sites.span.first,
                                    .scratch = self->chunk[worker].tape.scratch};
        self->kernels->forward(&group, carry, &elbo);
        self->kernels->describe(&group, chunk->value);
        if (decoding->draw_count > 0)
            self->kernels->draw(&group, decoding, decoding->span[self->span], self->parent);
    }
    isa_restore_denormals(saved);
    self->elbo[index] = elbo;
}

static status_t decode_batch(window_decoder_t *self, error_info_t *error)
{
    parallel_for(self->chunk_count, self->batch_chunk_count, encode_chunk, self);
    for (const chunk_t *chunk = self->chunk; chunk < self->chunk + self->batch_chunk_count;
         chunk++) {
        if (chunk->status != STATUS_OK) {
            *error = chunk->error;
            return chunk->status;
        }
    }
    parallel_for(self->chunk_count, self->group_count, decode_group, self);
    for (const chunk_t *chunk = self->chunk; chunk < self->chunk + self->batch_chunk_count;
         chunk++) {
        TRY(decoding_deliver(self->decoding, self->span, chunk->interior, chunk->value, error));
        self->sites_done += chunk->interior.count;
    }
    return monitor_progress(self->decoding->monitor, "decoding",
                            (double)self->sites_done / (double)self->sites, error);
}

static status_t decode_span(window_decoder_t *self, error_info_t *error)
{
    const haplotype_panel_t *panel = self->decoding->panel;
    const site_range_t whole = panel_widen(panel, self->decoding->span[self->span], DECODING_FLANK);
    const size_t step = self->window_sites - 2 * self->halo;
    weighted_sites_load(&self->weighted_sites, panel, whole);
    for (size_t done = 0; done < whole.count;) {
        for (self->batch_chunk_count = 0;
             self->batch_chunk_count < self->chunk_count && done < whole.count; done += step)
            self->chunk[self->batch_chunk_count++].interior = (site_range_t){
                whole.contig, whole.first + done, min_size(step, whole.count - done)};
        TRY(decode_batch(self, error));
    }
    return STATUS_OK;
}

static void allocate_buffers(window_decoder_t *self, arena_t *arena, size_t max_span_sites)
{
    const haplotype_panel_t *panel = self->decoding->panel;
    const size_t n = panel->haplotype_count;
    self->weighted_sites = weighted_sites_init(arena, n, max_span_sites);
    self->group_count = divide_up(n, self->kernels->lanes);
    self->carry = arena_alloc(arena, self->group_count, self->kernels->get_carry_bytes(n));
    self->elbo = arena_array(arena, elbo_t, self->group_count);
    self->parent = arena_array(arena, size_t, (n * self->decoding->draw_count));
    self->chunk_count = min_size(self->decoding->threads, NETWORK_MAX_TAPES);
    for (chunk_t *chunk = self->chunk; chunk < self->chunk + self->chunk_count; chunk++) {
        chunk->tape =
            network_create_tape(self->network, arena, panel, self->window_sites, self->pass.isa);
        chunk->value = arena_array(arena, float, (self->window_sites * COLUMNS * n));
    }
}

status_t network_decode(const network_t *self, const decoding_t *decoding, size_t window_sites,
                        elbo_t *elbo, error_info_t *error)
{
    const haplotype_panel_t *panel = decoding->panel;
    const encoder_shape_t shape = self->encoder.shape;
    size_t max_span_sites;
    window_decoder_t decoder = {
        .network = self,
        .decoding = decoding,
        .kernels = ISA_SELECT(thread_kernels, isa_get_best()),
        .pass = {.value = self->value, .isa = isa_get_best()},
        .prior = branch_create_prior(panel->haplotype_count, decoding->history, panel->unit_gen),
        .window_sites = window_sites,
        .halo = min_size(shape.layers * shape.window + 1, window_sites / 4),
        .sites = decoding_count_sites(decoding, &max_span_sites)};
    arena_t arena = {};
    allocate_buffers(&decoder, &arena, max_span_sites);
    status_t status = arena.failed ? set_memory_error(error) : STATUS_OK;
    for (; status == STATUS_OK && decoder.span < decoding->span_count; decoder.span++)
        status = decode_span(&decoder, error);
    *elbo = (elbo_t){};
    for (size_t group = 0; status == STATUS_OK && group < decoder.group_count; group++)
        elbo_add(elbo, &decoder.elbo[group]);
    arena_free(&arena);
    return status;
}
