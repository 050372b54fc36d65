/* Reads VCF or BCF records a batch at a time, parses batches on any number of threads, and adds the
 * records to a builder in the file's order. */
#pragma once

#include "formats/record.h"

static constexpr int RECORD_BATCH_BYTES = 256 << 10;

typedef struct {
    size_t number; /* of the line or record, for messages */
    size_t offset, length;
} record_extent_t;

/* Unparsed records. One byte past each is writable. */
typedef struct {
    size_t count, max_count;
    record_extent_t *extent; /* [max_count] */
    char *bytes;             /* grown with array_reserve() */
    size_t byte_capacity;
} raw_batch_t;

typedef struct {
    void *context;
    /* Appends records to an empty batch, and sets `*is_last` at the end of the input. */
    status_t (*read_batch)(void *context, raw_batch_t *batch, bool *is_last, error_info_t *error);
    /* Runs on any thread. `slot` is below PIPELINE_MAX_SLOTS, and no two running calls share it.
     * The record comes with its arrays, and is left pointing into the bytes, which may be modified.
     * It gets no alleles if it has nothing to add. */
    status_t (*parse_record)(void *context, size_t slot, char *bytes, size_t length,
                             record_t *record, sample_stats_t *sample_stats, error_info_t *error);
} record_source_t;

/* The builder must have its samples. On failure, `*failed_number` is the number of the first record
 * at fault, or 0 if the fault is not in a record. */
status_t record_stream_run(const record_source_t *source, builder_t *builder, size_t threads,
                           size_t *failed_number, error_info_t *error);
