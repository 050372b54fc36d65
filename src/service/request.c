#include "service/request.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* One user's unread replies may take this fraction of max_job_memory before the next must wait. */
static constexpr double MAX_REPLY_MEMORY_FRACTION = 0.125;
static constexpr int REPLY_MEMORY_POLL_MS = 100;

status_t reject_with(request_t *self, unsigned code, status_t status)
{
    if (status == ERR_INPUT || status == ERR_LIMIT)
        self->code = code;
    return status;
}

static const char *get_value(const request_t *self, enum MHD_ValueKind kind, const char *name)
{
    const char *value = MHD_lookup_connection_value(self->connection, kind, name);
    return value == nullptr || value[0] == '\0' ? nullptr : value;
}

const char *request_get_header(const request_t *self, const char *name)
{
    return get_value(self, MHD_HEADER_KIND, name);
}

const char *request_get_query(const request_t *self, const char *name)
{
    return get_value(self, MHD_GET_ARGUMENT_KIND, name);
}

status_t request_get_number(request_t *self, const char *name, double minimum, double maximum,
                            double *value)
{
    const char *text = request_get_query(self, name);
    if (text == nullptr)
        return STATUS_OK;
    char *end = nullptr;
    *value = strtod(text, &end);
    if (*end != '\0' || !(*value >= minimum))
        return reject_field(self, MHD_HTTP_BAD_REQUEST, name,
                            "%s must be a number, at least %g, not \"%.40s\"", name, minimum, text);
    *value = *value < maximum ? *value : maximum;
    return STATUS_OK;
}

status_t request_unpack(request_t *self, const char *shape, const char *format, ...)
{
    json_error_t json_error;
    va_list args;
    va_start(args, format);
    int failed = json_vunpack_ex(self->body, &json_error, JSON_STRICT, format, args);
    va_end(args);
    return failed ? set_error(&self->error, ERR_INPUT, "the body must be like %s (%s)", shape,
                              json_error.text)
                  : STATUS_OK;
}

int request_get_socket(const request_t *self)
{
    return MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static bool should_stop(const void *context)
{
    const request_t *self = context;
    return self->service->stopping || connection_is_revoked(self->client) ||
           poll(&(struct pollfd){request_get_socket(self), POLLRDHUP, 0}, 1, 0) > 0;
}

stop_condition_t request_get_stop_condition(const request_t *self)
{
    return (stop_condition_t){should_stop, self};
}

static bool exceeds_reply_memory(const request_t *self)
{
    const service_t *service = self->service;
    return (double)connections_sum_reply_bytes(service->connections, &self->caller) >
           MAX_REPLY_MEMORY_FRACTION * (double)service->config->max_job_memory_bytes;
}

status_t request_acquire_reader_slot(request_t *self)
{
    if (self->reader_slot.user != nullptr)
        return STATUS_OK;
    self->reader_slot.user = &self->caller;
    status_t status = slots_acquire(&self->service->readers, &self->reader_slot,
                                    request_get_stop_condition(self), &self->error);
    if (status != STATUS_OK)
        self->reader_slot.user = nullptr;
    while (status == STATUS_OK && exceeds_reply_memory(self)) {
        if (should_stop(self))
            return set_error(&self->error, ERR_CANCELLED, "the request was interrupted: try again");
        poll(nullptr, 0, REPLY_MEMORY_POLL_MS);
    }
    return status;
}

void request_release_reader_slot(request_t *self)
{
    if (self->reader_slot.user != nullptr)
        slots_release(&self->service->readers, &self->reader_slot);
    self->reader_slot.user = nullptr;
}

status_t request_begin_stream(request_t *self)
{
    return reject_with(
        self, MHD_HTTP_TOO_MANY_REQUESTS,
        connections_begin_stream(self->service->connections, self->client, &self->error));
}

status_t reply_header(request_t *self, const char *name, const char *format, ...)
{
    char value[1024];
    va_list args;
    va_start(args, format);
    text_format(value, sizeof value, format, args);
    va_end(args);
    return MHD_add_response_header(self->reply, name, value) == MHD_YES
               ? STATUS_OK
               : set_memory_error(&self->error);
}

status_t reply_with(request_t *self, unsigned code, const char *media_type,
                    struct MHD_Response *reply)
{
    static const char *const headers[][2] = {
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy", "default-src 'self'; img-src 'self' blob: data:; "
                                    "object-src 'none'; base-uri 'none'; form-action 'self'; "
                                    "frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
    };
    if (self->reply != nullptr)
        MHD_destroy_response(self->reply);
    self->reply = reply;
    if (reply == nullptr)
        return set_memory_error(&self->error);
    self->code = code;
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        TRY(reply_header(self, headers[i][0], "%s", headers[i][1]));
    return media_type == nullptr ? STATUS_OK : reply_header(self, "Content-Type", "%s", media_type);
}

/* Takes over `text`, which is malloc'd or nullptr. */
static status_t reply_text(request_t *self, unsigned code, const char *media_type, char *text,
                           size_t size)
{
    struct MHD_Response *reply =
        text == nullptr ? nullptr
                        : MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE);
    if (reply == nullptr)
        free(text);
    else if (self->reader_slot.user != nullptr)
        connections_set_reply_bytes(self->service->connections, self->client, size);
    return reply_with(self, code, media_type, reply);
}

static status_t reply_document(request_t *self, unsigned code, const char *media_type,
                               json_t *value)
{
    char *text = json_dumps(value, REPLY_JSON_FLAGS);
    json_decref(value);
    size_t length = text == nullptr ? 0 : strlen(text);
    if (text != nullptr)
        text[length] = '\n'; /* in place of the terminator, for those who read it in a terminal */
    return reply_text(self, code, media_type, text, length + 1);
}

status_t reply_json(request_t *self, unsigned code, json_t *value)
{
    return reply_document(self, code, "application/json", value);
}

status_t reply_empty(request_t *self)
{
    return reply_with(self, MHD_HTTP_NO_CONTENT, nullptr,
                      MHD_create_response_from_buffer(0, nullptr, MHD_RESPMEM_PERSISTENT));
}

status_t reply_printed(request_t *self, const char *media_type,
                       status_t (*write)(request_t *, const void *, FILE *), const void *context)
{
    char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == nullptr)
        return set_memory_error(&self->error);
    status_t status = write(self, context, out);
    if (fclose(out) != 0 && status == STATUS_OK)
        status = set_memory_error(&self->error);
    if (status == STATUS_OK)
        return reply_text(self, MHD_HTTP_OK, media_type, text, size);
    free(text);
    return status;
}

typedef struct {
    const client_connection_t *client;
    MHD_ContentReaderCallback read;
    MHD_ContentReaderFreeCallback release;
    void *context;
} revocable_stream_t;

/* Checked after the read, which may have blocked. The error shows the client that it has only part.
 */
static ssize_t read_revocable(void *context, uint64_t position, char *buffer, size_t size)
{
    const revocable_stream_t *self = context;
    ssize_t length = self->read(self->context, position, buffer, size);
    if (length < 0 || !connection_is_revoked(self->client))
        return length;
    connection_discard_on_close(self->client);
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

static void free_revocable(void *context)
{
    revocable_stream_t *self = context;
    self->release(self->context);
    free(self);
}

status_t reply_stream(request_t *self, const char *media_type, MHD_ContentReaderCallback read,
                      MHD_ContentReaderFreeCallback release, void *context)
{
    constexpr int BLOCK_BYTES = 64 << 10;
    status_t status = request_begin_stream(self);
    revocable_stream_t *stream = status == STATUS_OK ? malloc(sizeof *stream) : nullptr;
    struct MHD_Response *reply = nullptr;
    if (stream != nullptr) {
        *stream = (revocable_stream_t){self->client, read, release, context};
        reply = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, read_revocable,
                                                  stream, free_revocable);
    }
    if (reply == nullptr) {
        release(context);
        free(stream);
    }
    TRY(status);
    return reply_with(self, MHD_HTTP_OK, media_type, reply);
}

static unsigned get_default_code(const request_t *self, status_t failure)
{
    switch (failure) {
    case ERR_INPUT:
        return MHD_HTTP_UNPROCESSABLE_CONTENT;
    case ERR_LIMIT:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    case ERR_CANCELLED:
    case ERR_MEMORY:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return failure == ERR_IO && strcmp(self->method, "GET") != 0
                   ? MHD_HTTP_INSUFFICIENT_STORAGE
                   : MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

status_t reply_error(request_t *self, status_t failure)
{
    unsigned code =
        self->code >= MHD_HTTP_BAD_REQUEST ? self->code : get_default_code(self, failure);
    const error_info_t *error = &self->error;
    TRY(reply_document(self, code, "application/problem+json",
                       json_pack("{ss ss si ss ss*}", "type", "about:blank", "title",
                                 MHD_get_reason_phrase_for(code), "status", (int)code, "detail",
                                 error->message, "field",
                                 error->field[0] ? error->field : nullptr)));
    if (code == MHD_HTTP_UNAUTHORIZED)
        return reply_header(self, "WWW-Authenticate", "Bearer");
    if (code == MHD_HTTP_TOO_MANY_REQUESTS || code == MHD_HTTP_SERVICE_UNAVAILABLE)
        return reply_header(self, "Retry-After", "5");
    return STATUS_OK;
}
