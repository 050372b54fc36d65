#include "arg/draws.h"

#include "arg/chain.h"
#include "arg/tasks.h"

/* A path is sampled a window at a time, given the state before the window and the data up to
 * LOOKAHEAD_SITES after it, so that memory does not grow with the contig. */
static constexpr size_t WINDOW_SITES = 8192;
static constexpr size_t LOOKAHEAD_SITES = 2048;

typedef struct {
    partial_arg_t arg;
    chain_t chain;
    path_segment_t *reversed_path;
    size_t next_site;
    rng_t rng;
} threader_t;

typedef struct {
    const arg_model_t *model;
    const chain_kernels_t *kernels;
    uint64_t seed, first_stream;
    threader_t *threader; /* [workers] */
    arg_t *draw;
} sampler_t;

static size_t get_max_window_sites(size_t site_count)
{
    return min_size(site_count, WINDOW_SITES + LOOKAHEAD_SITES);
}

uint64_t arg_estimate_sampler_bytes(size_t haplotype_count, size_t site_count)
{
    const size_t step_bytes =
        (MAX_CANDIDATES + 3) * sizeof(bin_values_t) + sizeof(chain_block_t) / LINEAGE_BLOCK_SITES;
    const size_t site_bytes = haplotype_count / 8 + sizeof(mutation_branch_t) + sizeof(float) +
                              sizeof(bin_values_t) / LINEAGE_BLOCK_SITES;
    return get_max_window_sites(site_count) * step_bytes + site_count * site_bytes;
}

static void start_draw(void *context, size_t index, size_t worker)
{
    const sampler_t *self = context;
    threader_t *threader = &self->threader[worker];
    threader->rng = rng_stream(self->seed, self->first_stream + index);
    threader->next_site = 0;
    partial_arg_reset(&threader->arg, &threader->rng);
}

static status_t thread_window(threader_t *self, const chain_kernels_t *kernels, error_info_t *error)
{
    partial_arg_t *arg = &self->arg;
    const size_t first = self->next_site, site_count = arg->sites->count;
    const size_t end = first + get_max_window_sites(site_count - first);
    kernels->run_forward(&self->chain, first, end,
                         first > 0 ? &arg->segment[arg->segment_count - 1] : nullptr);
    size_t count = kernels->sample_path(&self->chain, &self->rng, self->reversed_path);
    if (!array_reserve(&arg->segment, &arg->segment_capacity, arg->segment_count + count))
        return set_memory_error(error);
    self->next_site = end == site_count ? end : first + WINDOW_SITES;
    for (; count > 0 && self->reversed_path[count - 1].first_site < self->next_site; count--)
        arg->segment[arg->segment_count++] = self->reversed_path[count - 1];
    if (self->next_site == site_count) {
        partial_arg_add_haplotype(arg, &self->rng);
        self->next_site = 0;
    }
    return STATUS_OK;
}

static status_t advance_draw(void *context, size_t index, size_t worker, double *fraction,
                             error_info_t *error)
{
    const sampler_t *self = context;
    const arg_model_t *model = self->model;
    threader_t *threader = &self->threader[worker];
    TRY(thread_window(threader, self->kernels, error));
    *fraction = (double)threader->arg.count / (double)model->sites->haplotype_count;
    if (threader->arg.count < model->sites->haplotype_count)
        return STATUS_OK;
    return partial_arg_extract(&threader->arg, model->start, model->end, &self->draw[index], error);
}

status_t arg_sample_draws(const arg_model_t *model, uint64_t seed, uint64_t first_stream,
                          size_t draw_count, arg_t *draw, double last_fraction, error_info_t *error)
{
    const size_t worker_count = min_size(model->threads, draw_count);
    const size_t window_sites = get_max_window_sites(model->sites->count);
    arena_t arena = {};
    sampler_t self = {.model = model,
                      .kernels = ISA_SELECT(chain_kernels, isa_get_best()),
                      .seed = seed,
                      .first_stream = first_stream,
                      .threader = arena_array(&arena, threader_t, worker_count),
                      .draw = draw};
    if (self.threader == nullptr)
        return set_memory_error(error);
    for (size_t i = 0; i < worker_count; i++) {
        threader_t *threader = &self.threader[i];
        threader->arg = partial_arg_create(&arena, model->sites, model->grid, model->sample_age);
        threader->chain = chain_create(&arena, &threader->arg, model->neighbors, window_sites);
        threader->reversed_path = arena_array(&arena, path_segment_t, window_sites);
    }
    const task_set_t tasks = {.context = &self,
                              .task_count = draw_count,
                              .worker_count = worker_count,
                              .start = start_draw,
                              .step = advance_draw,
                              .monitor = model->monitor,
                              .stage = "threading",
                              .last_fraction = last_fraction};
    const status_t status = arena.failed ? set_memory_error(error) : task_set_run(&tasks, error);
    for (size_t i = 0; i < worker_count; i++)
        partial_arg_free(&self.threader[i].arg);
    arena_free(&arena);
    return status;
}
