/* A span is cut into blocks. A first pass keeps the backward message at the end of each; the second
 * makes a block's messages again and meets them with the forward one. Blocks of about
 * √(sites·haplotypes) minimize memory. Haplotypes run in parallel. */
#include "genealogy/exact.h"

#include <math.h>
#include <string.h>

#include "base/parallel.h"
#include "exact_kernels.h"

typedef struct {
    const decoding_t *decoding;
    const exact_thread_kernels_t *kernels;
    branch_bins_t bins;
    size_t message_floats, block_sites;
    size_t work, work_done; /* in sites, for progress */

    weighted_sites_t weighted_sites;
    size_t span, block;
    float *ahead;  /* [blocks][haplotypes] messages, each at its block's last site */
    float *behind; /* [haplotypes] messages */
    float
        *retained; /* [threads][block_sites] messages; nullptr if only the evidence is requested */
    float *value;  /* [block_sites][COLUMNS][haplotypes] */
    double *ln_evidence;  /* [haplotypes] */
    exact_state_t *state; /* of each draw */
} exact_t;

static size_t choose_block_sites(size_t haplotype_count, size_t sites)
{
    static constexpr size_t MIN_BLOCK_SITES = 256;
    return max_size((size_t)sqrt((double)(sites * haplotype_count) / 4), MIN_BLOCK_SITES);
}

uint64_t exact_threads_estimate_bytes(size_t haplotype_count, size_t sites, size_t threads)
{
    const size_t n = haplotype_count, block = choose_block_sites(n, sites);
    size_t messages = (divide_up(sites, block) + 1) * n + min_size(threads, n) * block;
    return messages * n * BRANCH_BINS * sizeof(float) + sites * (sizeof(site_weights_t) + n);
}

static site_range_t get_block_span(const exact_t *self)
{
    const site_range_t whole = self->weighted_sites.span;
    size_t skipped = self->block * self->block_sites;
    return (site_range_t){whole.contig, whole.first + skipped,
                          min_size(self->block_sites, whole.count - skipped)};
}

static exact_run_t get_block_run(const exact_t *self, size_t haplotype)
{
    return (exact_run_t){.decoding = self->decoding,
                         .bins = &self->bins,
                         .sites = weighted_sites_slice(&self->weighted_sites, get_block_span(self)),
                         .starts_chain = self->block == 0,
                         .reported = self->decoding->span[self->span],
                         .haplotype = haplotype};
}

static float *get_backward_message(const exact_t *self, size_t block, size_t haplotype)
{
    return self->ahead +
           (block * self->weighted_sites.haplotype_count + haplotype) * self->message_floats;
}

static void run_block_backward(void *context, size_t haplotype, size_t worker)
{
    (void)worker;
    const exact_t *self = context;
    const exact_run_t run = get_block_run(self, haplotype);
    unsigned saved = isa_flush_denormals();
    float *message = get_backward_message(self, self->block - 1, haplotype);
    memcpy(message, get_backward_message(self, self->block, haplotype),
           self->message_floats * sizeof(float));
    self->kernels->backward(&run, message, nullptr);
    isa_restore_denormals(saved);
}

static void decode_block(void *context, size_t haplotype, size_t worker)
{
    const exact_t *self = context;
    const exact_run_t run = get_block_run(self, haplotype);
    const size_t draw_count = self->decoding->draw_count;
    unsigned saved = isa_flush_denormals();
    float *retained = nullptr;
    if (self->retained != nullptr) {
        retained = self->retained + worker * self->block_sites * self->message_floats;
        self->kernels->backward(&run, get_backward_message(self, self->block, haplotype), retained);
        for (size_t k = haplotype * draw_count; k < (haplotype + 1) * draw_count; k++)
            self->kernels->draw(&run, retained, &self->state[k], &self->decoding->draw[k]);
    }
    self->ln_evidence[haplotype] += self->kernels->forward(
        &run, self->behind + haplotype * self->message_floats, retained, self->value);
    isa_restore_denormals(saved);
}

static status_t run_block(exact_t *self, parallel_task_t *task, error_info_t *error)
{
    parallel_for(self->decoding->threads, self->weighted_sites.haplotype_count, task, self);
    self->work_done += get_block_span(self).count;
    return monitor_progress(self->decoding->monitor,
                            self->retained != nullptr ? "decoding" : "evidence",
                            (double)self->work_done / (double)self->work, error);
}

static status_t run_span_backward(exact_t *self, size_t block_count, error_info_t *error)
{
    float *last = get_backward_message(self, block_count - 1, 0);
    for (size_t k = 0; k < self->weighted_sites.haplotype_count * self->message_floats; k++)
        last[k] = 1;
    for (self->block = block_count - 1; self->block > 0; self->block--)
        TRY(run_block(self, run_block_backward, error));
    return STATUS_OK;
}

static status_t decode_span(exact_t *self, error_info_t *error)
{
    const decoding_t *decoding = self->decoding;
    weighted_sites_load(&self->weighted_sites, decoding->panel,
                        panel_widen(decoding->panel, decoding->span[self->span], DECODING_FLANK));
    const size_t block_count = divide_up(self->weighted_sites.span.count, self->block_sites);
    if (self->retained != nullptr)
        TRY(run_span_backward(self, block_count, error));
    for (self->block = 0; self->block < block_count; self->block++) {
        TRY(run_block(self, decode_block, error));
        if (self->retained != nullptr)
            TRY(decoding_deliver(decoding, self->span, get_block_span(self), self->value, error));
    }
    return STATUS_OK;
}

static void allocate_buffers(exact_t *self, arena_t *arena, size_t max_span_sites)
{
    const decoding_t *decoding = self->decoding;
    const size_t n = decoding->panel->haplotype_count, message = self->message_floats;
    self->weighted_sites = weighted_sites_init(arena, n, max_span_sites);
    self->behind = arena_array(arena, float, (n * message));
    self->ln_evidence = arena_array(arena, double, n);
    if (decoding->deliver == nullptr)
        return;
    const size_t block = self->block_sites, workers = min_size(decoding->threads, n);
    self->ahead = arena_array(arena, float, (divide_up(max_span_sites, block) * n * message));
    self->retained = arena_array(arena, float, (workers * block * message));
    self->value = arena_array(arena, float, (block * COLUMNS * n));
    self->state = arena_array(arena, exact_state_t, (n * decoding->draw_count));
}

status_t exact_threads_decode(const decoding_t *decoding, double *ln_evidence, error_info_t *error)
{
    const size_t n = decoding->panel->haplotype_count;
    size_t max_span_sites;
    const size_t sites = decoding_count_sites(decoding, &max_span_sites);
    exact_t self = {.decoding = decoding,
                    .kernels = ISA_SELECT(exact_thread_kernels, isa_get_best()),
                    .bins = branch_create_bins(n, decoding->history, decoding->panel->unit_gen),
                    .message_floats = n * BRANCH_BINS,
                    .block_sites = choose_block_sites(n, max_span_sites),
                    .work = decoding->deliver != nullptr ? 2 * sites : sites};
    arena_t arena = {};
    allocate_buffers(&self, &arena, max_span_sites);
    status_t status = arena.failed ? set_memory_error(error) : STATUS_OK;
    for (; status == STATUS_OK && self.span < decoding->span_count; self.span++)
        status = decode_span(&self, error);
    *ln_evidence = 0;
    for (size_t h = 0; status == STATUS_OK && h < n; h++)
        *ln_evidence += self.ln_evidence[h] / (double)(n * sites);
    arena_free(&arena);
    return status;
}
