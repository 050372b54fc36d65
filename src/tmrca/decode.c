#include "tmrca/decode.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/isa.h"
#include "base/memory.h"
#include "base/parallel.h"

static constexpr int MAX_SAVED = 1024;

typedef struct {
    workspace_t work;
    decode_chunk_t chunk;
    size_t cut_count, cut_capacity, saved_capacity;
    uint32_t *cut; /* chunk i is (cut[i], cut[i + 1]] */
    float *saved;  /* checkpoints of the backward message */
    status_t status;
    error_info_t error;
} worker_t;

typedef struct {
    const decoder_t *decoder;
    const decode_request_t *request;
    worker_t *worker;
    pthread_t caller; /* the one thread that may use the monitor */
    size_t group_count;
    double total_bp; /* summed over groups of pairs */
    atomic_uint_least64_t done_bp;
    atomic_bool failed;
} decoding_t;

static status_t cut_range(worker_t *self, const cohort_range_t *range, const rows_t *rows,
                          const decoder_t *decoder)
{
    self->cut_count = 0;
    for (uint32_t at = range->start;;) {
        if (!array_reserve(&self->cut, &self->cut_capacity, self->cut_count + 1))
            return set_memory_error(&self->error);
        self->cut[self->cut_count++] = at;
        if (at == range->end)
            return STATUS_OK;
        size_t last_row = rows_through(rows, at) + DECODE_ROWS - 1;
        uint32_t limit = last_row < rows->count ? rows_position(rows, last_row) : range->end;
        uint32_t length = (uint32_t)min_size(limit - at, decoder->longest_bp);
        uint32_t window_bp = decoder->window_bp;
        at += window_bp > 0 ? (uint32_t)min_size(length, window_bp - at % window_bp) : length;
    }
}

static const decode_chunk_t *select_chunk(worker_t *self, const rows_t *rows, size_t index)
{
    decode_chunk_t *chunk = &self->chunk;
    chunk->start = self->cut[index];
    chunk->end = self->cut[index + 1];
    chunk->first_row = rows_through(rows, chunk->start);
    chunk->row_count = rows_through(rows, chunk->end) - chunk->first_row;
    for (size_t row = 0; row < chunk->row_count; row++)
        chunk->position[row] = rows_position(rows, chunk->first_row + row);
    return chunk;
}

static status_t report_progress(decoding_t *self, worker_t *worker, uint32_t done_bp)
{
    double done = (double)(atomic_fetch_add(&self->done_bp, done_bp) + done_bp);
    if (!pthread_equal(pthread_self(), self->caller))
        return STATUS_OK;
    return monitor_progress(self->request->monitor, "decode", done / self->total_bp,
                            &worker->error);
}

static status_t decode_chunk(decoding_t *self, worker_t *worker, const rows_t *rows, size_t index)
{
    const decode_request_t *request = self->request;
    const decode_chunk_t *chunk = select_chunk(worker, rows, index);
    TRY(self->decoder->decode(self->decoder, chunk, &worker->work, &worker->error));
    if (chunk->row_count > 0)
        TRY(request->deliver(request->context, chunk, worker->work.value, &worker->error));
    return report_progress(self, worker, chunk->end - chunk->start);
}

/* Decodes chunks [first, end), from the messages at the two ends of that run. A run of more than
 * MAX_SAVED chunks is cut into that many blocks, each then treated likewise, with its checkpoints
 * saved after the `saved_count` ones. */
static status_t decode_chunks(decoding_t *self, worker_t *worker, const rows_t *rows, size_t first,
                              size_t end, size_t saved_count)
{
    const decoder_t *decoder = self->decoder;
    size_t floats = decoder->message_floats, bytes = floats * sizeof(float);
    size_t block = (end - first - 1) / MAX_SAVED + 1, blocks = divide_up(end - first, block);
    if (!array_reserve(&worker->saved, &worker->saved_capacity, (saved_count + blocks) * floats))
        return set_memory_error(&worker->error);
    for (size_t b = blocks, i = end; b-- > 0;) {
        memcpy(worker->saved + (saved_count + b) * floats, worker->work.backward, bytes);
        while (b > 0 && i > first + b * block && !self->failed) {
            TRY(decoder->rewind(decoder, select_chunk(worker, rows, --i), &worker->work,
                                &worker->error));
            TRY(report_progress(self, worker, 0));
        }
    }
    for (size_t b = 0, i = first; b < blocks && !self->failed; b++, i += block) {
        memcpy(worker->work.backward, worker->saved + (saved_count + b) * floats, bytes);
        TRY(block == 1 ? decode_chunk(self, worker, rows, i)
                       : decode_chunks(self, worker, rows, i, min_size(i + block, end),
                                       saved_count + blocks));
    }
    return STATUS_OK;
}

static status_t decode_group(decoding_t *self, worker_t *worker, size_t range_index, size_t group)
{
    const decode_request_t *request = self->request;
    const cohort_range_t *range = &request->range[range_index];
    const rows_t *rows = &request->rows[range_index];
    if (rows->count == 0)
        return STATUS_OK;
    decode_chunk_t *chunk = &worker->chunk;
    chunk->cohort = request->cohort;
    chunk->contig = range->contig;
    chunk->map = request->map != nullptr ? &request->map[range_index] : nullptr;
    chunk->first_pair = group * DECODE_PAIRS;
    chunk->pair_count = min_size(DECODE_PAIRS, request->pair_count - chunk->first_pair);
    chunk->pair = request->pair + chunk->first_pair;
    TRY(cut_range(worker, range, rows, self->decoder));
    size_t bytes = self->decoder->message_floats * sizeof(float);
    memcpy(worker->work.forward, self->decoder->prior, bytes);
    memcpy(worker->work.backward, self->decoder->prior, bytes);
    return decode_chunks(self, worker, rows, 0, worker->cut_count - 1, 0);
}

static void decode_task(void *context, size_t index, size_t worker_index)
{
    decoding_t *self = context;
    worker_t *worker = &self->worker[worker_index];
    if (self->failed)
        return;
    unsigned saved = isa_flush_denormals();
    worker->status =
        decode_group(self, worker, index / self->group_count, index % self->group_count);
    isa_restore_denormals(saved);
    if (worker->status != STATUS_OK)
        self->failed = true;
}

static void workspace_init(workspace_t *self, const decoder_t *decoder, arena_t *arena)
{
    self->scratch = arena_alloc(arena, 1, decoder->scratch_bytes);
    self->forward = arena_array(arena, float, decoder->message_floats);
    self->backward = arena_array(arena, float, decoder->message_floats);
    self->value = arena_alloc(arena, DECODE_ROWS * decoder->columns, sizeof(float[DECODE_PAIRS]));
}

static void worker_free(worker_t *self, const decoder_t *decoder)
{
    if (decoder->release != nullptr)
        decoder->release(self->work.scratch);
    track_free(&self->work.track);
    free(self->cut);
    free(self->saved);
}

status_t decode_run(const decoder_t *decoder, const decode_request_t *request, error_info_t *error)
{
    decoding_t self = {.decoder = decoder,
                       .request = request,
                       .caller = pthread_self(),
                       .group_count = divide_up(request->pair_count, DECODE_PAIRS)};
    for (size_t i = 0; i < request->range_count; i++)
        self.total_bp +=
            (double)self.group_count * (request->range[i].end - request->range[i].start);
    size_t tasks = request->range_count * self.group_count;
    size_t threads = max_size(1, min_size(request->threads, tasks));

    arena_t arena = {};
    self.worker = arena_array(&arena, worker_t, threads);
    for (size_t i = 0; i < threads && !arena.failed; i++)
        workspace_init(&self.worker[i].work, decoder, &arena);
    if (arena.failed) {
        arena_free(&arena);
        return set_memory_error(error);
    }
    parallel_for(threads, tasks, decode_task, &self);

    status_t status = STATUS_OK;
    for (size_t i = 0; i < threads; i++) {
        if (self.worker[i].status != STATUS_OK) {
            status = self.worker[i].status;
            *error = self.worker[i].error;
        }
        worker_free(&self.worker[i], decoder);
    }
    arena_free(&arena);
    return status;
}
