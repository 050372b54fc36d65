/* A job as a stream of server-sent events. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "service/api.h"
#include "service/clock.h"
#include "store/results.h"

static constexpr double HEARTBEAT_S = 2; /* also how often a queued job's position is sent */
static constexpr double REVOCATION_CHECK_S = 0.25;

typedef struct {
    service_t *service;
    const client_connection_t *client;
    user_t viewer;
    store_id_t id;
    task_t *task; /* nullptr if the job had ended */
    task_cursor_t cursor;
    double last_event_s;
    bool opened, closed;
    char *text; /* events not yet sent */
    size_t length, sent;
} stream_t;

/* Takes the reference to `data`; prints nothing if it is nullptr. */
static void print_event(FILE *out, const char *type, json_t *data)
{
    if (data == nullptr)
        return;
    fprintf(out, "event: %s\ndata: ", type);
    json_dumpf(data, out, REPLY_JSON_FLAGS);
    fputs("\n\n", out);
    json_decref(data);
}

/* Takes the reference to `rows`, which follow the first `before`. */
static void print_trace(FILE *out, json_t *rows, size_t before)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        fprintf(out, "id: %zu\n", before + i + 1);
        print_event(out, "trace", json_incref(json_array_get(rows, i)));
    }
    json_decref(rows);
}

/* Closes the stream once the job has ended, is deleted or is no longer shared. */
static void print_state(stream_t *self, FILE *out)
{
    store_t *store = &self->service->store;
    json_t *job = nullptr, *rows = nullptr;
    error_info_t error;
    if (catalogue_get(store, &jobs_catalogue, &self->viewer, self->id.text, &job, &error) !=
        STATUS_OK) {
        self->closed = true;
        return;
    }
    size_t seen = self->cursor.trace_rows;
    if (jobs_has_ended(job)) {
        self->closed = true;
        if (results_get_trace(store, self->id.text, seen, &rows, &error) == STATUS_OK)
            print_trace(out, rows, seen);
    }
    scheduler_describe(self->service->scheduler, job);
    print_event(out, "state", job);
}

static void print_update(stream_t *self, FILE *out)
{
    size_t seen = self->cursor.trace_rows;
    double heartbeat_s = fmin(HEARTBEAT_S, (double)self->service->config->idle_timeout_s / 2);
    task_update_t update = task_get_update(self->task, &self->cursor, REVOCATION_CHECK_S);
    bool heartbeat_due = clock_get_seconds() - self->last_event_s >= heartbeat_s;
    print_trace(out, update.trace, seen);
    for (size_t i = 0; i < json_array_size(update.curves); i++)
        print_event(out, "curve", json_incref(json_array_get(update.curves, i)));
    json_decref(update.curves);
    print_event(out, "progress", update.progress);
    if (update.started || update.ended || (heartbeat_due && !self->cursor.started))
        print_state(self, out);
    self->closed |= update.ended;
    if (ftell(out) == 0 && heartbeat_due)
        fputs(":\n\n", out); /* prevents a proxy's timeout, and detects a closed connection */
}

static bool refill_buffer(stream_t *self)
{
    free(self->text);
    self->text = nullptr;
    self->sent = self->length = 0;
    FILE *out = open_memstream(&self->text, &self->length);
    if (out == nullptr)
        return false;
    if (self->opened)
        print_update(self, out);
    else
        print_state(self, out);
    if (ftell(out) > 0)
        self->last_event_s = clock_get_seconds();
    self->opened = true;
    self->closed |= self->task == nullptr;
    return fclose(out) == 0;
}

static ssize_t read_stream(void *context, uint64_t position, char *buffer, size_t size)
{
    (void)position;
    stream_t *self = context;
    while (self->sent == self->length) {
        if (self->closed)
            return MHD_CONTENT_READER_END_OF_STREAM;
        if (!refill_buffer(self))
            return MHD_CONTENT_READER_END_WITH_ERROR;
        if (connection_is_revoked(self->client))
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
    size_t count = min_size(size, self->length - self->sent);
    memcpy(buffer, self->text + self->sent, count);
    self->sent += count;
    return (ssize_t)count;
}

static void free_stream(void *context)
{
    stream_t *self = context;
    task_release(self->task);
    free(self->text);
    free(self);
}

status_t api_stream_events(request_t *request)
{
    stream_t *stream = malloc(sizeof *stream);
    if (stream == nullptr)
        return set_memory_error(&request->error);
    const char *last = request_get_header(request, "Last-Event-ID");
    *stream = (stream_t){
        .service = request->service,
        .client = request->client,
        .viewer = request->caller,
        .id = store_id_from_text(request->id),
        .task = scheduler_find(request->service->scheduler, request->id),
        .cursor.trace_rows = last == nullptr ? 0 : min_size(strtoul(last, nullptr, 10), INT32_MAX),
    };
    TRY(reply_stream(request, "text/event-stream", read_stream, free_stream, stream));
    return reply_header(request, "X-Accel-Buffering", "no");
}
