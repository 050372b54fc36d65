/* A BCF file: its header through htslib, and then its records in batches. */
#include <stdlib.h>

#include <htslib/hts_endian.h>

#include "formats/bcf_record.h"
#include "formats/excerpt.h"
#include "formats/readers.h"
#include "formats/record_stream.h"

typedef struct {
    BGZF *file;
    bcf_keys_t keys;
    excerpt_t excerpt;
    uint64_t byte_count, max_bytes;
    size_t record_count;
} reader_t;

static status_t read_header(builder_t *builder, const bcf_hdr_t *header, error_info_t *error)
{
    for (int k = 0; k < header->n[BCF_DT_CTG]; k++) {
        const bcf_idpair_t *entry = &header->id[BCF_DT_CTG][k];
        if (entry->key == nullptr)
            continue;
        uint32_t contig;
        TRY(builder_add_contig(builder, entry->key, &contig, error));
        builder->data.contig[contig].length = min_size(entry->val->info[0], POSITION_MAX);
    }
    for (int i = 0; i < bcf_hdr_nsamples(header); i++)
        TRY(builder_add_sample(builder, header->samples[i], error));
    return STATUS_OK;
}

static status_t reject_truncated(const reader_t *self, error_info_t *error)
{
    TRY(lines_check_end(self->file, error));
    return set_error(error, ERR_INPUT, "record %zu is damaged or cut short",
                     self->record_count + 1);
}

static status_t read_batch(void *context, raw_batch_t *batch, bool *is_last, error_info_t *error)
{
    reader_t *self = context;
    for (size_t used = 0; batch->count < batch->max_count && used < RECORD_BATCH_BYTES;) {
        uint8_t prefix[BCF_PREFIX_BYTES];
        TRY(excerpt_advance(&self->excerpt, self->file, is_last, error));
        ssize_t prefix_bytes = *is_last ? 0 : bgzf_read(self->file, prefix, sizeof prefix);
        *is_last = prefix_bytes == 0;
        if (*is_last)
            return lines_check_end(self->file, error);
        if (prefix_bytes != sizeof prefix)
            return reject_truncated(self, error);
        size_t body_bytes = (size_t)le_to_u32(prefix) + le_to_u32(prefix + 4);
        size_t length = sizeof prefix + body_bytes;
        if (length > LINE_MAX_BYTES)
            return set_error(error, ERR_LIMIT, "record %zu is longer than %d MB",
                             self->record_count + 1, LINE_MAX_BYTES >> 20);
        TRY(lines_check_size(self->byte_count += length, self->max_bytes, error));
        if (!array_reserve(&batch->bytes, &batch->byte_capacity, used + length + 1))
            return set_memory_error(error);
        memcpy(batch->bytes + used, prefix, sizeof prefix);
        if (bgzf_read(self->file, batch->bytes + used + sizeof prefix, body_bytes) !=
            (ssize_t)body_bytes)
            return reject_truncated(self, error);
        batch->extent[batch->count++] = (record_extent_t){++self->record_count, used, length};
        used += length;
    }
    return STATUS_OK;
}

static status_t parse_record(void *context, size_t, char *bytes, size_t length, record_t *record,
                             sample_stats_t *sample_stats, error_info_t *error)
{
    const reader_t *self = context;
    return bcf_record_parse(&self->keys, bytes, length, record, sample_stats, error);
}

status_t read_bcf(builder_t *builder, htsFile *file, const dataset_options_t *options,
                  error_info_t *error)
{
    bcf_hdr_t *header = bcf_hdr_read(file);
    if (header == nullptr)
        return set_error(error, ERR_INPUT, "the BCF header is damaged");
    arena_t arena = {};
    reader_t reader = {.file = file->fp.bgzf, .max_bytes = options->max_bytes};
    size_t failed_number = 0;
    status_t status = bcf_keys_init(&reader.keys, header, &arena)
                          ? read_header(builder, header, error)
                          : set_memory_error(error);
    if (status == STATUS_OK)
        status =
            excerpt_open(&reader.excerpt, &options->excerpt, reader.file, header, builder, error);
    if (status == STATUS_OK)
        status = record_stream_run(&(record_source_t){&reader, read_batch, parse_record}, builder,
                                   options->threads, &failed_number, error);
    const char *scope = reader.excerpt.is_used ? " of the region" : "";
    excerpt_free(&reader.excerpt);
    arena_free(&arena);
    bcf_hdr_destroy(header);
    return failed_number > 0
               ? set_error(error, status, "record %zu%s: %s", failed_number, scope, error->message)
               : status;
}
