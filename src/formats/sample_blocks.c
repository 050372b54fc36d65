#include "formats/sample_blocks.h"

bool sample_blocks_init(sample_blocks_t *self, size_t sample_count, arena_t *arena)
{
    *self = (sample_blocks_t){.called = arena_array(arena, spans_t, sample_count),
                              .block = arena_array(arena, span_t, sample_count),
                              .second_allele = arena_array(arena, uint8_t, sample_count)};
    self->sample_count = arena->failed ? 0 : sample_count;
    return !arena->failed;
}

void sample_blocks_add(sample_blocks_t *self, const record_t *record, span_t bases)
{
    for (size_t i = 0; i < self->sample_count; i++) {
        uint8_t *call = record->call + 2 * i;
        span_t *block = &self->block[i], called = bases;
        if (call[0] == CALL_MISSING || call[1] == CALL_MISSING) {
            if (call[0] == CALL_MISSING && call[1] >= CALL_ABSENT &&
                block->contig == bases.contig && block->start <= bases.start &&
                bases.start < block->end) {
                call[0] = 0;
                call[1] = self->second_allele[i];
            }
            continue;
        }
        uint32_t length = record->has_block_lengths ? record->block_length[i] : 0;
        if (length > 0)
            called.end = min_size((size_t)bases.start + length, POSITION_MAX);
        if (length > 0 || record->is_reference) {
            *block = called;
            self->second_allele[i] = call[1] == CALL_ABSENT ? CALL_ABSENT : 0;
            self->block_bp += called.end - called.start;
        }
        spans_add(&self->called[i], called);
    }
}

void sample_blocks_finish(sample_blocks_t *self, builder_t *builder)
{
    spans_t united = {};
    for (size_t i = 0; i < self->sample_count; i++) {
        spans_normalise(&self->called[i]);
        spans_append(&united, &self->called[i]);
    }
    spans_normalise(&united);
    for (size_t i = 0; i < self->sample_count; i++) {
        spans_t uncalled = {.count = united.count, .span = united.span, .failed = united.failed};
        spans_subtract(&uncalled, &self->called[i]);
        spans_append(&builder->uncalled[i], &uncalled);
        spans_free(&uncalled);
        spans_free(&self->called[i]);
    }
    spans_append(&builder->called, &united);
    spans_free(&united);
}

void sample_blocks_free(sample_blocks_t *self)
{
    for (size_t i = 0; i < self->sample_count; i++)
        spans_free(&self->called[i]);
}
