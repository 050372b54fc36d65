#include "tmrca/exact.h"

#include <math.h>
#include <string.h>

/* A typical pair differs at this many sites of the longest chunk. */
static constexpr int CHUNK_UNITS = 512;

/* The background rate of a window is its lowest, but at least this fraction of its mean: a point
 * also advances the chain's repeats and layers, in inverse proportion to the background. */
static constexpr double MIN_BACKGROUND_FRACTION = 0.25;
static constexpr double UNIFORM_FRACTION = 0.8; /* a window above it needs no points */
static constexpr double CLASS_MARGIN = 0.05;    /* a background just below a class takes it */

/* A point has at least the recombination of so many 1/heterozygosity bases at the mutation rate. */
static constexpr double MIN_POINT_UNITS = 0.5;

typedef struct {
    decoder_t decoder;
    const exact_model_t *model;
    chain_set_t *chains;
    const exact_kernels_t *kernels;
} exact_t;

/* The messages of a group of pairs. */
typedef struct {
    const exact_chain_t *chain; /* in whose eigenbasis they are */
    scan_row_t pair[DECODE_PAIRS][MAX_LAYERS];
} messages_t;

typedef struct {
    exact_pair_t pair;
    crossover_points_t points;
} scratch_t;

static int clamp_class(double rate_class)
{
    return (int)fmin(fmax(rate_class, MIN_RATE_CLASS), MAX_RATE_CLASS);
}

/* Gives the rate class of the chunk's window, and finds its points. Both depend on the window
 * alone, so that times do not depend on where a region or a chunk was cut. */
static status_t plan_window(const exact_t *self, const decode_chunk_t *chunk, int *rate_class,
                            crossover_points_t *points, error_info_t *error)
{
    uint32_t window_bp = self->decoder.window_bp, start = chunk->start / window_bp * window_bp;
    uint32_t end = (uint32_t)min_size((size_t)start + window_bp, UINT32_MAX);
    uint32_t cell_bp = exact_model_count_bases(self->model, 1);
    double first_morgans = genetic_map_morgans(chunk->map, start), morgans = first_morgans;
    double min_rate = INFINITY, base_rate = exact_model_get_rate(self->model, 0);
    for (uint32_t position = start, width; position < end; position += width) {
        width = (uint32_t)min_size(cell_bp, end - position);
        double next_morgans = genetic_map_morgans(chunk->map, position + width);
        min_rate = fmin(min_rate, (next_morgans - morgans) / width);
        morgans = next_morgans;
    }
    double mean_rate = fmax(morgans - first_morgans, 0) / (end - start);
    points->count = 0;
    *rate_class = clamp_class(round(2 * log2(mean_rate / base_rate)));
    if (min_rate >= UNIFORM_FRACTION * mean_rate && *rate_class < MAX_RATE_CLASS)
        return STATUS_OK;
    double background = fmax(min_rate, MIN_BACKGROUND_FRACTION * mean_rate);
    *rate_class = clamp_class(floor(2 * log2(background / base_rate) + CLASS_MARGIN));
    crossover_settings_t settings = {
        .map = chunk->map,
        .background_rate = exact_model_get_rate(self->model, *rate_class),
        .cell_bp = cell_bp,
        .min_morgans = MIN_POINT_UNITS / (2 * self->model->grid->unit_gen)};
    return crossover_points_find(points, &settings, start, end) ? STATUS_OK
                                                                : set_memory_error(error);
}

static void convert_messages(const exact_t *self, messages_t *messages, size_t pair_count,
                             const exact_chain_t *chain)
{
    for (size_t p = 0; messages->chain != chain && p < pair_count; p++)
        self->kernels->change_basis(messages->chain, chain, messages->pair[p]);
    messages->chain = chain;
}

/* Moves the backward messages to the chunk's start. With `is_decoding` it also sets the values, and
 * moves the forward messages to the end. */
static status_t sweep_chunk(const exact_t *self, const decode_chunk_t *chunk, workspace_t *work,
                            bool is_decoding, error_info_t *error)
{
    scratch_t *scratch = work->scratch;
    exact_pair_t *pair = &scratch->pair;
    messages_t *forward = (messages_t *)work->forward, *backward = (messages_t *)work->backward;
    int rate_class = 0;
    const exact_chain_t *chain;
    if (chunk->map != nullptr)
        TRY(plan_window(self, chunk, &rate_class, &scratch->points, error));
    TRY(chain_set_get(self->chains, rate_class, &chain, error));
    convert_messages(self, backward, chunk->pair_count, chain);
    if (is_decoding)
        convert_messages(self, forward, chunk->pair_count, chain);
    for (size_t p = 0; p < chunk->pair_count; p++) {
        TRY(exact_pair_load(pair, &work->track, self->model, chunk->cohort, chunk->pair[p],
                            (cohort_range_t){chunk->contig, chunk->start, chunk->end},
                            &scratch->points, error));
        chain->scan_kernels->sweep(&chain->scan, pair->step, pair->track->step_count,
                                   is_decoding ? forward->pair[p] : chain->scan.start,
                                   backward->pair[p], &pair->rows);
        memcpy(backward->pair[p], pair->rows.backward, chain->layer_count * sizeof(scan_row_t));
        if (is_decoding)
            self->kernels->compute_quantiles(chain, chunk, pair, work->value + p, forward->pair[p]);
    }
    return STATUS_OK;
}

static status_t rewind_chunk(const decoder_t *decoder, const decode_chunk_t *chunk,
                             workspace_t *work, error_info_t *error)
{
    return sweep_chunk((const exact_t *)decoder, chunk, work, false, error);
}

static status_t decode_chunk(const decoder_t *decoder, const decode_chunk_t *chunk,
                             workspace_t *work, error_info_t *error)
{
    return sweep_chunk((const exact_t *)decoder, chunk, work, true, error);
}

static void release_scratch(void *context)
{
    scratch_t *scratch = context;
    exact_pair_free(&scratch->pair);
    crossover_points_free(&scratch->points);
}

static status_t run_decoder(exact_t *self, const decode_request_t *request, error_info_t *error)
{
    messages_t prior = {};
    TRY(chain_set_get(self->chains, 0, &prior.chain, error));
    for (size_t p = 0; p < DECODE_PAIRS; p++)
        memcpy(prior.pair[p], prior.chain->scan.start, sizeof prior.pair[p]);
    self->kernels = prior.chain->layer_count == 1
                        ? ISA_SELECT(exact_kernels, isa_get_best())
                        : ISA_SELECT(exact_layered_kernels, isa_get_best());
    self->decoder = (decoder_t){
        .columns = DECODE_QUANTILES,
        .scratch_bytes = sizeof(scratch_t),
        .message_floats = sizeof(messages_t) / sizeof(float),
        .longest_bp = exact_model_count_bases(self->model, CHUNK_UNITS),
        .window_bp =
            request->map != nullptr ? exact_model_count_bases(self->model, RATE_WINDOW_UNITS) : 0,
        .prior = (const float *)&prior,
        .rewind = rewind_chunk,
        .decode = decode_chunk,
        .release = release_scratch};
    return decode_run(&self->decoder, request, error);
}

status_t exact_decode(const exact_model_t *model, const decode_request_t *request,
                      error_info_t *error)
{
    exact_t self = {.model = model};
    status_t status = chain_set_create(&self.chains, model, request, error);
    if (status == STATUS_OK)
        status = run_decoder(&self, request, error);
    chain_set_free(self.chains);
    return status;
}
