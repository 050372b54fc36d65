/* Each site's tree is the clustering of the mean ln TMRCA, with hysteresis in its topology and in
 * its times so that adjacent trees share most nodes. Chunks of sites are independent. */
#include "arg/consensus.h"

#include <math.h>
#include <stdlib.h>

#include "arg/clusterer.h"
#include "arg/tasks.h"

static constexpr size_t CHUNK_SITES = 1024;
/* In ln t: by how much another cluster must be closer to separate two siblings, and how far a
 * node's time may be from its estimate before a new node replaces it. */
static constexpr float TOPOLOGY_MARGIN = 0.04F;
static constexpr float TIME_TOLERANCE = 0.13F;
/* Times are clamped to this fraction of the first bin. */
static constexpr float MIN_TIME_FRACTION = 0.02F;

/* The segments that start in one chunk, in order of coordinate. Nodes are numbered from 0. */
typedef struct {
    struct change {
        uint32_t haplotype;
        arg_segment_t segment;
    } *change;
    size_t count, capacity;
    uint32_t node_count;
} chunk_t;

typedef struct {
    cluster_tree_t topology;
    float *time;        /* [nodes] */
    uint32_t *arg_node; /* [nodes] */
} dated_tree_t;

typedef struct {
    tree_cursor_t *cursor; /* [draws] */
    local_tree_t draw_tree;
    clusterer_t clusterer;
    age_mixture_t ages;
    int8_t *call;           /* [haplotypes] */
    dated_tree_t tree[2];   /* by parity of the site */
    arg_segment_t *current; /* [haplotypes] */
    size_t next_site, next_draw;
} worker_t;

typedef struct {
    const arg_model_t *model;
    const clusterer_kernels_t *kernels;
    const arg_t *draw;
    size_t draw_count, first_site, site_count;
    site_summary_t *summary;
    chunk_t *chunk;
    worker_t *worker;
} builder_t;

uint64_t arg_estimate_consensus_bytes(size_t haplotype_count, size_t draw_count)
{
    static constexpr size_t ROW_PADDING = 64;
    static constexpr size_t SCRATCH_BYTES_PER_HAPLOTYPE = 320;
    const size_t row_bytes = (haplotype_count + ROW_PADDING) * (sizeof(float) + sizeof(uint16_t));
    const size_t cursor_bytes = sizeof(struct coalescence) + sizeof(uint32_t);
    return haplotype_count * (row_bytes + draw_count * cursor_bytes + SCRATCH_BYTES_PER_HAPLOTYPE);
}

static void create_worker(worker_t *self, const builder_t *builder, arena_t *arena)
{
    const arg_model_t *model = builder->model;
    const size_t n = model->sites->haplotype_count;
    const float *edge = model->grid->edge;
    self->cursor = arena_array(arena, tree_cursor_t, builder->draw_count);
    for (size_t d = 0; self->cursor != nullptr && d < builder->draw_count; d++)
        self->cursor[d] = tree_cursor_create(arena, n);
    self->draw_tree = local_tree_create(arena, n, model->sample_age);
    self->clusterer = clusterer_create(arena, n, builder->draw_count, MIN_TIME_FRACTION * edge[1],
                                       edge[TIME_BINS]);
    self->ages = age_mixture_create(arena, n, builder->draw_count);
    self->call = arena_array(arena, int8_t, n);
    self->current = arena_array(arena, arg_segment_t, n);
    for (int i = 0; i < 2; i++) {
        self->tree[i] =
            (dated_tree_t){cluster_tree_create(arena, n), arena_array(arena, float, 2 * n),
                           arena_array(arena, uint32_t, 2 * n)};
        for (size_t leaf = 0; !arena->failed && leaf < n; leaf++)
            self->tree[i].time[leaf] = model->sample_age[leaf];
    }
}

static void start_chunk(void *context, size_t index, size_t worker_index)
{
    const builder_t *self = context;
    worker_t *worker = &self->worker[worker_index];
    worker->next_site = index * CHUNK_SITES;
    for (size_t d = 0; d < self->draw_count; d++)
        tree_cursor_reset(&worker->cursor[d], &self->draw[d]);
}

/* A node keeps its predecessor's time and identity if that is within tolerance, and older than
 * both its children. */
static void date_nodes(dated_tree_t *tree, const dated_tree_t *previous, size_t leaf_count,
                       chunk_t *chunk)
{
    const cluster_tree_t *topology = &tree->topology;
    const float max_ratio = expf(TIME_TOLERANCE);
    for (size_t node = leaf_count; node < 2 * leaf_count - 1; node++) {
        const float child_time =
            fmaxf(tree->time[topology->child[node][0]], tree->time[topology->child[node][1]]);
        const float estimate =
            fmaxf(expf(topology->ln_time[node]), nextafterf(child_time, INFINITY));
        const uint32_t predecessor = topology->predecessor[node];
        const float time = predecessor != NO_NODE ? previous->time[predecessor] : 0;
        const bool is_retained =
            time > child_time && time < estimate * max_ratio && estimate < time * max_ratio;
        tree->time[node] = is_retained ? time : estimate;
        tree->arg_node[node] = is_retained ? previous->arg_node[predecessor] : chunk->node_count++;
    }
}

/* In threaded form, the first leaf of a node's second child joins that of its first. */
static status_t record_changes(worker_t *self, const dated_tree_t *tree, uint32_t start,
                               chunk_t *chunk, error_info_t *error)
{
    const size_t n = self->clusterer.leaf_count;
    const bool is_first_tree = chunk->count == 0;
    if (!array_reserve(&chunk->change, &chunk->capacity, chunk->count + n))
        return set_memory_error(error);
    for (size_t node = n; node < 2 * n - 1; node++) {
        const uint32_t *first_leaf = tree->topology.first_leaf;
        const uint32_t haplotype = first_leaf[tree->topology.child[node][1]];
        const arg_segment_t segment = {start, first_leaf[node], tree->time[node],
                                       tree->arg_node[node]};
        arg_segment_t *current = &self->current[haplotype];
        if (is_first_tree || current->node != segment.node || current->parent != segment.parent)
            chunk->change[chunk->count++] = (struct change){haplotype, *current = segment};
    }
    return STATUS_OK;
}

static float compute_pairwise_mean(const cluster_tree_t *tree, size_t leaf_count)
{
    double sum = 0;
    for (size_t node = leaf_count; node < 2 * leaf_count - 1; node++)
        sum += (double)tree->ln_time[node] * tree->size[tree->child[node][0]] *
               tree->size[tree->child[node][1]];
    return (float)exp(2 * sum / (double)(leaf_count * (leaf_count - 1)));
}

/* A tree extends halfway to the adjacent sites. */
static status_t finish_site(const builder_t *self, worker_t *worker, chunk_t *chunk,
                            error_info_t *error)
{
    const size_t index = worker->next_site, n = worker->clusterer.leaf_count;
    dated_tree_t *tree = &worker->tree[index % 2];
    const dated_tree_t *previous = &worker->tree[1 - index % 2];
    self->kernels->cluster(&worker->clusterer, self->draw_count,
                           index % CHUNK_SITES > 0 ? &previous->topology : nullptr, TOPOLOGY_MARGIN,
                           &tree->topology);
    date_nodes(tree, previous, n, chunk);
    self->summary[index] =
        (site_summary_t){.age = age_mixture_finish(&worker->ages),
                         .root_gen = tree->time[2 * n - 2],
                         .pairwise_gen = compute_pairwise_mean(&tree->topology, n)};
    const uint32_t *coordinate = &self->model->sites->coordinate[self->first_site + index];
    const uint32_t start = index > 0 ? coordinate[0] - (coordinate[0] - coordinate[-1] - 1) / 2 : 0;
    return record_changes(worker, tree, start, chunk, error);
}

/* One step adds as many draws of one site as make about this many pairs. */
static constexpr size_t STEP_PAIRS = 1 << 26;

static status_t advance_chunk(void *context, size_t index, size_t worker_index, double *fraction,
                              error_info_t *error)
{
    const builder_t *self = context;
    const arg_sites_t *sites = self->model->sites;
    worker_t *worker = &self->worker[worker_index];
    const size_t site = self->first_site + worker->next_site, n = sites->haplotype_count;
    const size_t end_draw =
        min_size(self->draw_count, worker->next_draw + divide_up(STEP_PAIRS, n * n));
    for (size_t h = 0; h < n; h++)
        worker->call[h] =
            get_signed_call(sites->allele, sites->missing, h * sites->word_count, site);
    for (size_t d = worker->next_draw; d < end_draw; d++) {
        tree_cursor_seek(&worker->cursor[d], sites->coordinate[site]);
        local_tree_build(&worker->draw_tree, &worker->cursor[d]);
        self->kernels->add_tree(&worker->clusterer, &worker->draw_tree);
        age_mixture_add_tree(&worker->ages, &worker->draw_tree, worker->call,
                             sites->alt_derived_probability[site]);
    }
    worker->next_draw = end_draw % self->draw_count;
    if (worker->next_draw == 0) {
        TRY(finish_site(self, worker, &self->chunk[index], error));
        worker->next_site++;
    }
    const size_t first = index * CHUNK_SITES;
    *fraction = (double)(worker->next_site - first) /
                (double)min_size(CHUNK_SITES, self->site_count - first);
    return STATUS_OK;
}

/* A counting sort by haplotype, which keeps each one's segments in order. */
static status_t join_chunks(const chunk_t *chunk, size_t chunk_count, size_t haplotype_count,
                            arg_t *consensus, error_info_t *error)
{
    size_t segment_count = 0;
    for (size_t c = 0; c < chunk_count; c++)
        segment_count += chunk[c].count;
    TRY(arg_init(consensus, haplotype_count, segment_count, error));
    uint32_t *next_segment = consensus->first_segment + 1;
    for (size_t c = 0; c < chunk_count; c++)
        for (size_t i = 0; i < chunk[c].count; i++)
            next_segment[chunk[c].change[i].haplotype]++;
    for (uint32_t h = 0, first = 0; h < haplotype_count; h++) {
        const uint32_t count = next_segment[h];
        consensus->haplotype[h] = h;
        next_segment[h] = first;
        first += count;
    }
    uint32_t first_node = 0;
    for (size_t c = 0; c < chunk_count; first_node += chunk[c++].node_count)
        for (size_t i = 0; i < chunk[c].count; i++) {
            arg_segment_t *segment =
                &consensus->segment[next_segment[chunk[c].change[i].haplotype]++];
            *segment = chunk[c].change[i].segment;
            segment->node += first_node;
        }
    return STATUS_OK;
}

status_t arg_build_consensus(const arg_model_t *model, const arg_t *draw, size_t draw_count,
                             size_t first_site, size_t site_count, double first_fraction,
                             arg_t *consensus, site_summary_t *summary, error_info_t *error)
{
    *consensus = (arg_t){};
    const size_t chunk_count = divide_up(site_count, CHUNK_SITES);
    const size_t worker_count = min_size(model->threads, chunk_count);
    arena_t arena = {};
    builder_t self = {.model = model,
                      .kernels = ISA_SELECT(clusterer_kernels, isa_get_best()),
                      .draw = draw,
                      .draw_count = draw_count,
                      .first_site = first_site,
                      .site_count = site_count,
                      .summary = summary,
                      .chunk = arena_array(&arena, chunk_t, chunk_count),
                      .worker = arena_array(&arena, worker_t, worker_count)};
    for (size_t i = 0; !arena.failed && i < worker_count; i++)
        create_worker(&self.worker[i], &self, &arena);
    const task_set_t tasks = {.context = &self,
                              .task_count = chunk_count,
                              .worker_count = worker_count,
                              .start = start_chunk,
                              .step = advance_chunk,
                              .monitor = model->monitor,
                              .stage = "consensus",
                              .first_fraction = first_fraction,
                              .last_fraction = 1};
    status_t status = arena.failed ? set_memory_error(error) : task_set_run(&tasks, error);
    if (status == STATUS_OK)
        status =
            join_chunks(self.chunk, chunk_count, model->sites->haplotype_count, consensus, error);
    for (size_t c = 0; self.chunk != nullptr && c < chunk_count; c++)
        free(self.chunk[c].change);
    arena_free(&arena);
    return status;
}
