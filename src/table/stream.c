#include "table/stream.h"

#include <errno.h>
#include <stdlib.h>

#include "table/arg_view.h"
#include "table/format.h"

struct table_stream {
    bool is_archive;
    union {
        view_t view;
        arg_view_t arg_view;
    };
    const char *media_type, *extension;
    status_t (*next)(void *state, kstring_t *text, error_info_t *error); /* may be nullptr */
    void *state;
    kstring_t text;
    size_t sent; /* of the text */
};

static status_t find_format(const table_format_t **format, const char *name, error_info_t *error)
{
    static const table_format_t *const formats[] = {&format_tsv, &format_json, &format_summary,
                                                    &format_bedgraph, &format_bedgraph_young};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *format = formats[i];
        if (strcasecmp(name, formats[i]->name) == 0)
            return STATUS_OK;
    }
    return set_field_error(
        error, ERR_INPUT, "format",
        "a table's format is tsv, json, summary, bedgraph or bedgraph-young, not "
        "'%s'",
        name);
}

static const char *get_format_name(const table_query_t *query)
{
    return query->format != nullptr ? query->format : query->bins != nullptr ? "json" : "tsv";
}

static status_t open_table(table_stream_t *self, const char *path, const table_query_t *query,
                           error_info_t *error)
{
    const table_format_t *format;
    TRY(view_open(&self->view, path, query, error));
    TRY(find_format(&format, get_format_name(query), error));
    self->media_type = format->media_type;
    self->extension = format->extension;
    self->next = format->next;
    return format->open(&self->state, &self->view, &self->text, error);
}

static status_t open_archive(table_stream_t *self, const char *path, const table_query_t *query,
                             error_info_t *error)
{
    const arg_format_t *format;
    TRY(arg_view_open(&self->arg_view, path, query, error));
    TRY(arg_format_find(&format, get_format_name(query), error));
    self->media_type = format->media_type;
    self->extension = format->extension;
    self->next = format->next;
    return format->open(&self->state, &self->arg_view, &self->text, error);
}

status_t table_stream_open(table_stream_t **out, const char *path, const table_query_t *query,
                           error_info_t *error)
{
    table_stream_t *self = *out = calloc(1, sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    self->is_archive = archive_has_magic(path);
    return (self->is_archive ? open_archive : open_table)(self, path, query, error);
}

const char *table_stream_media_type(const table_stream_t *self)
{
    return self->media_type;
}

const char *table_stream_extension(const table_stream_t *self)
{
    return self->extension;
}

size_t table_stream_get_buffered_bytes(const table_stream_t *self)
{
    return self->text.l;
}

/* Leaves some text unsent, unless the stream has ended. */
static status_t refill_buffer(table_stream_t *self, error_info_t *error)
{
    if (self->sent < self->text.l)
        return STATUS_OK;
    self->sent = self->text.l = 0;
    return self->next != nullptr ? self->next(self->state, &self->text, error) : STATUS_OK;
}

status_t table_stream_read(table_stream_t *self, char *buffer, size_t size, size_t *length,
                           error_info_t *error)
{
    TRY(refill_buffer(self, error));
    *length = min_size(size, self->text.l - self->sent);
    memcpy(buffer, self->text.s + self->sent, *length);
    self->sent += *length;
    return STATUS_OK;
}

void table_stream_free(table_stream_t *self)
{
    if (self == nullptr)
        return;
    if (self->is_archive)
        arg_view_close(&self->arg_view);
    else
        view_close(&self->view);
    ks_free(&self->text);
    free(self);
}

static status_t write_stream(table_stream_t *self, FILE *out, error_info_t *error)
{
    while (self->text.l > 0) {
        self->sent = fwrite(self->text.s, 1, self->text.l, out);
        if (self->sent < self->text.l)
            return set_error(error, ERR_IO, "cannot write the table: %s", strerror(errno));
        TRY(refill_buffer(self, error));
    }
    return STATUS_OK;
}

status_t table_export(const char *path, const table_query_t *query, FILE *out, error_info_t *error)
{
    table_stream_t *stream;
    status_t status = table_stream_open(&stream, path, query, error);
    if (status == STATUS_OK)
        status = write_stream(stream, out, error);
    table_stream_free(stream);
    return status;
}
