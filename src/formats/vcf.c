/* A VCF file: its header, and then its lines in batches. */
#include <stdlib.h>
#include <string.h>

#include "base/pipeline.h"
#include "formats/excerpt.h"
#include "formats/readers.h"
#include "formats/record_stream.h"
#include "formats/vcf_line.h"

typedef struct {
    lines_t *lines;
    excerpt_t excerpt;
    kstring_t excerpt_line;
    vcf_format_t format[PIPELINE_MAX_SLOTS];
} reader_t;

bool is_vcf(const preview_t *preview)
{
    const char *text = preview->text;
    return strncmp(text, "##fileformat=VCF", 16) == 0 || strncmp(text, "#CHROM\tPOS", 10) == 0 ||
           strstr(text, "\n#CHROM\tPOS") != nullptr;
}

static status_t read_contig_line(builder_t *builder, char *pairs, error_info_t *error)
{
    char *name = vcf_find_value(pairs, "ID=", ','), *length = vcf_find_value(pairs, "length=", ',');
    if (name == nullptr)
        return STATUS_OK;
    name[strcspn(name, ",>")] = '\0';
    uint32_t contig;
    TRY(builder_add_contig(builder, name, &contig, error));
    if (length != nullptr)
        builder->data.contig[contig].length = min_size(strtoull(length, nullptr, 10), POSITION_MAX);
    return STATUS_OK;
}

static status_t read_header(builder_t *builder, lines_t *lines, error_info_t *error)
{
    char *line;
    for (;;) {
        TRY(lines_next(lines, &line, error));
        if (line == nullptr || line[0] != '#')
            return set_error(error, ERR_INPUT,
                             "the header has no #CHROM line, which names the samples");
        if (strncmp(line, "#CHROM", 6) == 0)
            break;
        if (strncmp(line, "##contig=<", 10) == 0)
            TRY(read_contig_line(builder, line + 10, error));
    }
    if (line[6] != '\t')
        return set_error(error, ERR_INPUT, "a VCF's columns must be separated by tabs");
    for (size_t column = 0; line != nullptr; column++) {
        const char *name = strsep(&line, "\t");
        if (column >= VCF_FIXED_COLUMNS)
            TRY(builder_add_sample(builder, name, error));
    }
    return STATUS_OK;
}

/* As lines_next(), but within the excerpt, where the numbers of lines are not known. */
static status_t read_excerpt_line(reader_t *self, char **line, error_info_t *error)
{
    lines_t *lines = self->lines;
    *line = nullptr;
    for (lines->number = lines->length = 0; lines->length == 0;) {
        bool is_end;
        TRY(excerpt_advance(&self->excerpt, lines->file, &is_end, error));
        if (is_end || bgzf_getline(lines->file, '\n', &self->excerpt_line) < 0)
            return lines_check_end(lines->file, error);
        lines->length = self->excerpt_line.l;
        while (lines->length > 0 && (unsigned char)self->excerpt_line.s[lines->length - 1] <= ' ')
            self->excerpt_line.s[--lines->length] = '\0';
    }
    *line = self->excerpt_line.s;
    return STATUS_OK;
}

static status_t read_batch(void *context, raw_batch_t *batch, bool *is_last, error_info_t *error)
{
    reader_t *self = context;
    lines_t *lines = self->lines;
    for (size_t used = 0; batch->count < batch->max_count && used < RECORD_BATCH_BYTES;) {
        char *line;
        TRY(self->excerpt.is_used ? read_excerpt_line(self, &line, error)
                                  : lines_next(lines, &line, error));
        *is_last = line == nullptr;
        if (*is_last)
            break;
        if (!array_reserve(&batch->bytes, &batch->byte_capacity, used + lines->length + 1))
            return set_memory_error(error);
        memcpy(batch->bytes + used, line, lines->length + 1);
        batch->extent[batch->count++] = (record_extent_t){lines->number, used, lines->length};
        used += lines->length + 1;
    }
    return STATUS_OK;
}

static status_t parse_record(void *context, size_t slot, char *line, size_t length,
                             record_t *record, sample_stats_t *sample_stats, error_info_t *error)
{
    reader_t *self = context;
    return vcf_line_parse(&self->format[slot], line, length, record, sample_stats, error);
}

status_t read_vcf(builder_t *builder, lines_t *lines, error_info_t *error)
{
    TRY(read_header(builder, lines, error));
    reader_t reader = {.lines = lines};
    size_t failed_number = 0;
    status_t status =
        excerpt_open(&reader.excerpt, lines->excerpt, lines->file, nullptr, builder, error);
    if (status == STATUS_OK)
        status = record_stream_run(&(record_source_t){&reader, read_batch, parse_record}, builder,
                                   lines->threads, &failed_number, error);
    excerpt_free(&reader.excerpt);
    free(reader.excerpt_line.s);
    lines->number = failed_number;
    return status;
}
