#include "tmrca/flow.h"

#include <math.h>

#include "base/memory.h"
#include "smc/thinning.h"
#include "tmrca/flow_kernel.h"

/* Past this genetic distance between two nodes, in 1/ρ bases, no belief survives. */
static constexpr float MAX_NODE_DISTANCE = 1000;
static constexpr float REPEAT_MARGIN = 0.999F; /* so that rounding does not add a step */

typedef struct {
    decoder_t decoder;
    flow_model_t model;
    uint32_t spacing_bp; /* no two nodes are further apart */
    const flow_kernels_t *kernels;
    flow_report_t *describe;
    beliefs_t prior;
} flow_t;

flow_model_t flow_model_make(double heterozygosity, double mutation_rate, double recombination_rate,
                             const observation_t *observation)
{
    return (flow_model_t){.theta = heterozygosity * observation_get_retained_fraction(observation),
                          .rho = heterozygosity * recombination_rate / mutation_rate,
                          .unit_gen = heterozygosity / (2 * mutation_rate),
                          .false_rate = observation->false_heterozygote_rate,
                          .multinucleotide_bp = observation->multinucleotide_bp};
}

/* ---- laying out a chunk ---- */

/* Adds a node at `position`, after as few others as keep to the spacing. */
static void extend_nodes(flow_chunk_t *out, uint32_t position, uint32_t spacing_bp)
{
    uint32_t at = out->position[out->node_count - 1];
    while (at < position) {
        uint32_t left = position - at;
        at += left <= spacing_bp ? left : (uint32_t)divide_up(left, divide_up(left, spacing_bp));
        out->position[out->node_count++] = at;
    }
}

static void set_nodes(const flow_t *self, const decode_chunk_t *chunk, flow_chunk_t *out)
{
    out->position[0] = chunk->start;
    out->node_count = 1;
    for (size_t row = 0; row < chunk->row_count; row++) {
        extend_nodes(out, chunk->position[row], self->spacing_bp);
        out->row_node[row] = (uint32_t)out->node_count - 1;
    }
    extend_nodes(out, chunk->end, self->spacing_bp);

    double morgans = chunk->map != nullptr ? genetic_map_morgans(chunk->map, chunk->start) : 0;
    for (size_t k = 0; k < out->node_count; k++) {
        uint32_t before = out->position[k > 0 ? k - 1 : k];
        uint32_t after = out->position[min_size(k + 1, out->node_count - 1)];
        float distance = (float)self->model.rho * (float)(out->position[k] - before);
        if (chunk->map != nullptr) {
            double next_morgans = genetic_map_morgans(chunk->map, out->position[k]);
            distance = (float)fmin(2 * self->model.unit_gen * fmax(next_morgans - morgans, 0),
                                   MAX_NODE_DISTANCE);
            morgans = next_morgans;
        }
        uint32_t repeat_count =
            1 + (uint32_t)(distance * REPEAT_MARGIN / map_distance(MAP_RUNGS - 1));
        distance /= (float)repeat_count;
        int rung = map_rung(distance);
        float fraction = distance / map_distance(rung);
        out->node[k] = (flow_node_t){.map = &flow_maps[rung],
                                     .fraction = fraction < 1 ? fraction : 1,
                                     .repeat_count = repeat_count,
                                     .exposure = (float)self->model.theta * (after - before) / 2};
    }
}

/* Finds nodes by position, mostly without a branch that could be mispredicted. */
static constexpr int BUCKETS = 2048;

typedef struct {
    const uint32_t *position;
    int shift;
    uint16_t first[BUCKETS]; /* the first node at or past the bucket's start */
} finder_t;

static void finder_init(finder_t *self, const flow_chunk_t *chunk)
{
    const uint32_t *position = self->position = chunk->position;
    for (self->shift = 0;
         (position[chunk->node_count - 1] - position[0]) >> self->shift >= BUCKETS;)
        self->shift++;
    for (size_t node = 0, bucket = 0; node < chunk->node_count; node++)
        while (bucket <= (position[node] - position[0]) >> self->shift)
            self->first[bucket++] = (uint16_t)node;
}

static size_t find_next_node(const finder_t *self, uint32_t position)
{
    size_t node = self->first[(position - self->position[0]) >> self->shift];
    node += self->position[node] < position;
    while (self->position[node] < position)
        node++;
    return node;
}

/* A difference goes to the nearest node. A node takes the uncalled fraction of the step it lies in,
 * unless that is only the `ignored_bp` that thinning removes. */
static void assign_track(const track_t *track, const finder_t *finder, float site_bp,
                         float ignored_bp, size_t pair, flow_data_t *data)
{
    const uint32_t *position = finder->position;
    uint32_t from = position[0];
    size_t first = 0;
    for (size_t i = 0; i < track->step_count; i++) {
        track_step_t step = track->step[i];
        float differs = step.kind == TRACK_HETEROZYGOUS, length = (float)(step.position - from);
        size_t next = find_next_node(finder, step.position);
        size_t end = next + (position[next] == step.position);
        float uncalled_bp = length - step.called_bp - differs * site_bp;
        for (size_t node = first; uncalled_bp > ignored_bp && node < end; node++)
            data[node].uncalled[pair] = uncalled_bp / length;
        bool before_is_nearer = step.position - position[next - 1] < position[next] - step.position;
        data[next - before_is_nearer].differences[pair] += differs;
        from = step.position;
        first = end;
    }
}

static status_t load_chunk(const flow_t *self, const decode_chunk_t *chunk, workspace_t *work,
                           error_info_t *error)
{
    flow_chunk_t *out = work->scratch;
    out->row_count = chunk->row_count;
    out->pair_count = chunk->pair_count;
    out->false_time = (float)(self->model.false_rate / self->model.theta);
    uint32_t thinned_bp = chunk->cohort->bin_bp == 0 ? self->model.multinucleotide_bp : 0;
    set_nodes(self, chunk, out);
    finder_t finder;
    finder_init(&finder, out);
    float site_bp = (float)max_size(chunk->cohort->bin_bp, 1);
    memset(out->data, 0, out->node_count * sizeof *out->data);
    track_request_t request = {.contig = chunk->contig,
                               .start = chunk->start,
                               .end = chunk->end,
                               .min_uncalled_gap_bp = self->spacing_bp};
    for (size_t pair = 0; pair < chunk->pair_count; pair++) {
        TRY(track_fill(&work->track, chunk->cohort, chunk->pair[pair], &request, error));
        if (thinned_bp > 0)
            track_thin_sites(&work->track, thinned_bp);
        assign_track(&work->track, &finder, site_bp, (float)thinned_bp, pair, out->data);
    }
    return STATUS_OK;
}

/* ---- the decoder ---- */

static status_t rewind_chunk(const decoder_t *decoder, const decode_chunk_t *chunk,
                             workspace_t *work, error_info_t *error)
{
    const flow_t *self = (const flow_t *)decoder;
    TRY(load_chunk(self, chunk, work, error));
    self->kernels->backward(work->scratch, (beliefs_t *)work->backward);
    return STATUS_OK;
}

static status_t decode_chunk(const decoder_t *decoder, const decode_chunk_t *chunk,
                             workspace_t *work, error_info_t *error)
{
    const flow_t *self = (const flow_t *)decoder;
    TRY(rewind_chunk(decoder, chunk, work, error));
    self->kernels->forward(work->scratch, (beliefs_t *)work->forward);
    self->describe(work->scratch, (float)log(self->model.unit_gen), work->value);
    return STATUS_OK;
}

static status_t run_filter(const flow_model_t *model, size_t columns,
                           const decode_request_t *request, error_info_t *error)
{
    /* Between nodes a typical pair expects at most a quarter of a mutation or recombination. */
    double spacing_bp = map_distance(MAP_RUNGS - 1) / fmax(model->theta, model->rho);
    flow_t self = {.model = *model,
                   .spacing_bp = (uint32_t)fmin(fmax(spacing_bp, 1), 1e6),
                   .kernels = ISA_SELECT(flow_kernels, isa_get_best())};
    self.describe = columns == FLOW_MOMENTS ? self.kernels->moments : self.kernels->quantiles;
    for (size_t pair = 0; pair < DECODE_PAIRS; pair++)
        self.prior.alpha[pair] = self.prior.beta[pair] = 1;
    self.decoder = (decoder_t){.columns = columns,
                               .scratch_bytes = sizeof(flow_chunk_t),
                               .message_floats = sizeof(beliefs_t) / sizeof(float),
                               .longest_bp = self.spacing_bp * DECODE_ROWS,
                               .prior = (const float *)&self.prior,
                               .rewind = rewind_chunk,
                               .decode = decode_chunk};
    return decode_run(&self.decoder, request, error);
}

status_t flow_decode(const flow_model_t *model, const decode_request_t *request,
                     error_info_t *error)
{
    return run_filter(model, DECODE_QUANTILES, request, error);
}

/* ---- moments in a window ---- */

typedef struct {
    float *column[FLOW_MOMENTS];
    size_t pair_count;
} gathered_t;

static status_t gather_moments(void *context, const decode_chunk_t *chunk, const float *value,
                               error_info_t *error)
{
    (void)error;
    const gathered_t *out = context;
    for (size_t row = chunk->first_row; row < chunk->first_row + chunk->row_count; row++)
        for (size_t c = 0; c < FLOW_MOMENTS; c++, value += DECODE_PAIRS)
            memcpy(out->column[c] + row * out->pair_count + chunk->first_pair, value,
                   chunk->pair_count * sizeof *value);
    return STATUS_OK;
}

status_t flow_moments(const flow_model_t *model, const cohort_t *cohort,
                      const flow_window_t *window, const flow_moments_t *out, error_info_t *error)
{
    cohort_range_t range = {window->contig, window->start, window->end};
    gathered_t gathered = {{out->backward_mean, out->backward_sd, out->mean, out->sd},
                           window->pair_count};
    decode_request_t request = {.cohort = cohort,
                                .range_count = 1,
                                .range = &range,
                                .rows = &window->rows,
                                .pair_count = window->pair_count,
                                .pair = window->pair,
                                .deliver = gather_moments,
                                .context = &gathered,
                                .threads = window->threads};
    return run_filter(model, FLOW_MOMENTS, &request, error);
}
