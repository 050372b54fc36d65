#include "likelihood/pairs.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/dense.h"
#include "smc/thinning.h"

typedef struct {
    pairs_t *pairs;
    const call_settings_t *settings;
    const blocks_t *blocks;
    const pair_t *pair;
    size_t pair_count;
    track_t track[PARALLEL_MAX_THREADS];
    atomic_bool failed;
} reader_t;

static bool add_sequence(pair_block_t *block, const track_t *track, uint32_t start, double unit_bp,
                         uint32_t bin_bp)
{
    double called_bp = 0, covered_bp = 0;
    for (size_t i = 0, from = start; i < track->step_count; from = track->step[i++].position) {
        track_step_t step = track->step[i];
        if (step.kind == TRACK_UNCALLED_GAP)
            continue;
        called_bp += step.called_bp + (step.kind == TRACK_HETEROZYGOUS ? max_size(bin_bp, 1) : 0);
        covered_bp += step.position - from;
    }
    if (called_bp == 0)
        return true;
    scan_step_t *step = sequences_extend(&block->sequences, track->step_count);
    if (step == nullptr)
        return false;
    scan_steps_from_track(step, track, start, unit_bp);
    block->called[block->sequences.count] = called_bp / unit_bp;
    block->cut += (covered_bp - called_bp) / unit_bp;
    return sequences_close(&block->sequences);
}

static void read_block(void *context, size_t b, size_t worker)
{
    reader_t *reader = context;
    const blocks_t *blocks = reader->blocks;
    const call_settings_t *settings = reader->settings;
    size_t per_block = reader->pairs->per_block;
    track_t *track = &reader->track[worker];
    error_info_t error;
    for (size_t p = blocks->first_interval[b]; p < blocks->first_interval[b + 1]; p++) {
        block_interval_t interval = blocks->interval[p];
        track_request_t request = {
            .contig = interval.contig,
            .start = interval.start,
            .end = interval.end,
            .min_uncalled_gap_bp =
                (uint32_t)min_size((size_t)(SCAN_MIN_UNCALLED_GAP * settings->unit_bp), UINT32_MAX),
        };
        for (size_t i = 0; i < per_block && !reader->failed; i++) {
            pair_t pair = reader->pair[(b * per_block + i) % reader->pair_count];
            if (track_fill(track, settings->cohort, pair, &request, &error) != STATUS_OK) {
                reader->failed = true;
                return;
            }
            call_statistics_add_track(&reader->pairs->call_statistics[b], settings, pair, &request,
                                      track);
            track_thin_sites(track, reader->pairs->thinning_bp);
            if (!add_sequence(&reader->pairs->block[b], track, interval.start, settings->unit_bp,
                              settings->cohort->bin_bp))
                reader->failed = true;
        }
    }
}

static bool allocate_blocks(pairs_t *self, const blocks_t *blocks)
{
    self->block = arena_array(&self->arena, pair_block_t, blocks->count);
    self->block_score = arena_array(&self->arena, double, blocks->count *MAX_PARAMETERS);
    self->block_length = arena_array(&self->arena, double, blocks->count);
    self->call_statistics = arena_array(&self->arena, call_statistics_t, blocks->count);
    self->raw = arena_array(&self->arena, score_t, blocks->count);
    double *called =
        arena_array(&self->arena, double, blocks->first_interval[blocks->count] * self->per_block);
    if (self->arena.failed)
        return false;
    self->block_count = blocks->count;
    for (size_t b = 0; b < blocks->count; b++)
        self->block[b].called = called + blocks->first_interval[b] * self->per_block;
    return true;
}

/* Thinning costs some accuracy at old times, so it needs evidence. */
static bool has_multinucleotide_mutations(const pairs_t *self)
{
    static constexpr double MIN_Z_SCORE = 2;
    static constexpr double MAX_IGNORED_FRACTION = 0.01;
    point_estimate_t fraction =
        estimate_multinucleotide_fraction(self->call_statistics, self->block_count);
    return fraction.value > MIN_Z_SCORE * fraction.standard_error ||
           fraction.value > MAX_IGNORED_FRACTION;
}

static void clear_blocks(pairs_t *self)
{
    for (size_t b = 0; b < self->block_count; b++) {
        self->block[b].sequences.count = self->block[b].sequences.step_count = 0;
        self->block[b].cut = 0;
        self->call_statistics[b] = (call_statistics_t){};
    }
}

status_t pairs_init(pairs_t *self, const call_settings_t *settings, const blocks_t *blocks,
                    const pair_t *pair, size_t pair_count, size_t threads, error_info_t *error)
{
    *self = (pairs_t){.per_block = min_size(pair_count, PAIRS_PER_BLOCK), .threads = threads};
    if (!allocate_blocks(self, blocks))
        return set_memory_error(error);
    reader_t reader = {.pairs = self,
                       .settings = settings,
                       .blocks = blocks,
                       .pair = pair,
                       .pair_count = pair_count};
    self->thinning_bp = settings->window_bp;
    parallel_for(threads, blocks->count, read_block, &reader);
    if (self->thinning_bp > 0 && !reader.failed && !has_multinucleotide_mutations(self)) {
        self->thinning_bp = 0;
        clear_blocks(self);
        parallel_for(threads, blocks->count, read_block, &reader);
    }
    for (size_t worker = 0; worker < PARALLEL_MAX_THREADS; worker++)
        track_free(&reader.track[worker]);
    if (reader.failed)
        return set_memory_error(error);
    double called = 0, cut = 0;
    for (size_t b = 0; b < self->block_count; b++) {
        const pair_block_t *block = &self->block[b];
        for (size_t i = 0; i < block->sequences.count; i++)
            called += block->called[i];
        cut += block->cut;
        self->step_count += block->sequences.step_count;
    }
    if (called == 0)
        return set_error(error, ERR_INPUT,
                         "no base is called in both haplotypes of any pair: check the masks");
    self->called_fraction = called / (called + cut);
    return STATUS_OK;
}

typedef struct {
    pairs_t *pairs;
    const pair_hmm_t *chain;
    size_t every;
    atomic_bool failed;
} pass_t;

static void score_block(void *context, size_t b, size_t worker)
{
    pass_t *pass = context;
    pairs_t *self = pass->pairs;
    const pair_block_t *block = &self->block[b];
    size_t first = b % pass->every;
    if (!sequences_score(&block->sequences, first, pass->every, pass->chain, &self->rows[worker],
                         &self->raw[b]))
        pass->failed = true;
    self->block_length[b] = 0;
    for (size_t i = first; i < block->sequences.count; i += pass->every)
        self->block_length[b] += block->called[i];
}

status_t pairs_score(pairs_t *self, const pair_hmm_t *chain, size_t every, error_info_t *error)
{
    const size_t parameter_count = chain->parameter_count;
    pass_t pass = {.pairs = self, .chain = chain, .every = every};
    parallel_for(self->threads, self->block_count, score_block, &pass);
    if (pass.failed)
        return set_memory_error(error);
    self->ln_likelihood = self->length = 0;
    memset(self->gradient, 0, sizeof self->gradient);
    for (size_t b = 0; b < self->block_count; b++) {
        self->ln_likelihood += self->raw[b].ln_likelihood;
        self->length += self->block_length[b];
        dense_add(parameter_count, 1, self->raw[b].gradient, self->gradient);
        memcpy(self->block_score + b * parameter_count, self->raw[b].gradient,
               parameter_count * sizeof(double));
    }
    blocks_centre(self->block_count, parameter_count, self->block_length, self->block_score);
    return STATUS_OK;
}

void pairs_free(pairs_t *self)
{
    for (size_t b = 0; b < self->block_count; b++)
        sequences_free(&self->block[b].sequences);
    for (size_t worker = 0; worker < PARALLEL_MAX_THREADS; worker++)
        scan_rows_free(&self->rows[worker]);
    arena_free(&self->arena);
    self->block_count = 0;
}
