#include "formats/record_stream.h"

#include <stdlib.h>

#include "base/pipeline.h"
#include "formats/records.h"

/* A stage that fails keeps only the records before the fault, so that the fault which is reported
 * is the file's first. */
typedef struct {
    raw_batch_t raw;
    record_t *record; /* [raw.max_count] */
    char **allele;    /* those of each record in turn */
    size_t allele_capacity;
    status_t status;
    error_info_t error;
    size_t failed_number;
} batch_t;

typedef struct {
    const record_source_t *source;
    records_t *records;
    batch_t *batch; /* [slots] */
    const batch_t *failed;
    arena_t arena;
} stream_t;

static bool read_batch(void *context, size_t slot)
{
    const stream_t *self = context;
    batch_t *batch = &self->batch[slot];
    bool is_last = false;
    batch->raw.count = 0;
    batch->status =
        self->source->read_batch(self->source->context, &batch->raw, &is_last, &batch->error);
    return batch->status == STATUS_OK && !is_last;
}

static void truncate_on_failure(batch_t *batch, size_t index, status_t status)
{
    if (status == STATUS_OK)
        return;
    batch->status = status;
    batch->failed_number = batch->raw.extent[index].number;
    batch->raw.count = index;
}

static void parse_batch(void *context, size_t slot)
{
    const stream_t *self = context;
    batch_t *batch = &self->batch[slot];
    sample_stats_t *sample_stats = records_get_sample_stats(self->records, slot);
    for (size_t k = 0, allele_count = 0; k < batch->raw.count; k++) {
        if (!array_reserve(&batch->allele, &batch->allele_capacity,
                           allele_count + RECORD_MAX_ALLELES)) {
            truncate_on_failure(batch, k, set_memory_error(&batch->error));
            return;
        }
        record_t *record = &batch->record[k];
        record_extent_t extent = batch->raw.extent[k];
        record->allele = batch->allele + allele_count;
        truncate_on_failure(batch, k,
                            self->source->parse_record(
                                self->source->context, slot, batch->raw.bytes + extent.offset,
                                extent.length, record, sample_stats, &batch->error));
        allele_count += record->allele_count;
    }
}

static bool add_batch(void *context, size_t slot)
{
    stream_t *self = context;
    batch_t *batch = &self->batch[slot];
    for (size_t k = 0, allele_count = 0; k < batch->raw.count; k++) {
        record_t *record = &batch->record[k];
        record->allele = batch->allele + allele_count; /* the array may have moved as it grew */
        allele_count += record->allele_count;
        if (record->allele_count > 0)
            truncate_on_failure(batch, k, records_add(self->records, record, &batch->error));
    }
    if (batch->status != STATUS_OK)
        self->failed = batch;
    return self->failed == nullptr;
}

static void allocate_batch(batch_t *batch, size_t sample_count, arena_t *arena)
{
    size_t max_count = divide_up(RECORD_BATCH_BYTES, sizeof(record_t) + 2 * sample_count);
    size_t call_count = max_count * sample_count;
    batch->raw.max_count = max_count;
    batch->raw.extent = arena_array(arena, record_extent_t, max_count);
    batch->record = arena_array(arena, record_t, max_count);
    uint8_t *call = arena_array(arena, uint8_t, 2 * call_count);
    read_counts_t *reads = arena_array(arena, read_counts_t, call_count);
    uint32_t *phase_set = arena_array(arena, uint32_t, call_count);
    uint32_t *block_length = arena_array(arena, uint32_t, call_count);
    for (size_t k = 0; !arena->failed && k < max_count; k++)
        batch->record[k] = (record_t){.call = call + 2 * k * sample_count,
                                      .reads = reads + k * sample_count,
                                      .phase_set = phase_set + k * sample_count,
                                      .block_length = block_length + k * sample_count};
}

static status_t read_all(stream_t *self, builder_t *builder, size_t threads, size_t *failed_number,
                         error_info_t *error)
{
    size_t slot_count = pipeline_slots(threads);
    TRY(records_open(&self->records, builder, slot_count, error));
    self->batch = arena_array(&self->arena, batch_t, slot_count);
    for (size_t slot = 0; !self->arena.failed && slot < slot_count; slot++)
        allocate_batch(&self->batch[slot], builder->data.head.sample_count, &self->arena);
    if (self->arena.failed)
        return set_memory_error(error);
    pipeline_run(&(pipeline_t){read_batch, parse_batch, add_batch, self}, threads);
    if (self->failed == nullptr)
        return records_finish(self->records, error);
    *failed_number = self->failed->failed_number;
    *error = self->failed->error;
    return self->failed->status;
}

status_t record_stream_run(const record_source_t *source, builder_t *builder, size_t threads,
                           size_t *failed_number, error_info_t *error)
{
    stream_t stream = {.source = source};
    *failed_number = 0;
    status_t status = read_all(&stream, builder, threads, failed_number, error);
    for (size_t slot = 0; stream.batch != nullptr && slot < pipeline_slots(threads); slot++) {
        free(stream.batch[slot].raw.bytes);
        free(stream.batch[slot].allele);
    }
    arena_free(&stream.arena);
    records_free(stream.records);
    return status;
}
