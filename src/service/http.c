#include "service/http.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "service/access.h"
#include "service/clock.h"
#include "service/log.h"
#include "service/routes.h"

static constexpr int CONNECTION_BUFFER_BYTES = 128 << 10;
static constexpr int MAX_JSON_BYTES = 4 << 20;
static constexpr int MAX_LOGIN_BYTES = 4 << 10;
static constexpr int LINGER_SILENCE_MS = 1000;
static constexpr double MAX_DRAIN_S = 10;
static constexpr double STOP_GRACE_S = 1.5;

struct http {
    service_t *service;
    struct MHD_Daemon *daemon;
    atomic_bool rejecting;
    pthread_mutex_t lock;
    pthread_cond_t request_ended;
    size_t active_request_count;
};

/* A request, between libmicrohttpd's calls: for its headers, each piece of its body, and its end.
 */
typedef struct {
    request_t request;
    status_t status;
    bool rejected_early; /* before its body, which closes the connection */
    double start_s, failed_s;
    char *text; /* a JSON body */
    size_t length, capacity;
} exchange_t;

static uint64_t get_declared_length(const request_t *request)
{
    const char *length = request_get_header(request, "Content-Length");
    return length == nullptr ? 0 : strtoull(length, nullptr, 10);
}

static status_t check_json_length(request_t *request, uint64_t length)
{
    uint64_t limit = request->caller.name[0] != '\0' ? MAX_JSON_BYTES : MAX_LOGIN_BYTES;
    if (length <= limit)
        return STATUS_OK;
    return set_error(&request->error, ERR_LIMIT,
                     "this body may be at most %s; files go to POST /v1/datasets",
                     config_format_size(limit).text);
}

/* Makes every check that needs only the headers. */
static status_t admit_request(const http_t *self, request_t *request)
{
    if (request->client == nullptr)
        return set_error(&request->error, ERR_MEMORY, "the service has too many connections");
    if (self->rejecting)
        return set_error(&request->error, ERR_CANCELLED,
                         "the service is stopping: try again shortly");
    TRY(access_check_site(request));
    TRY(routes_match(request));
    TRY(access_authorise(request));
    TRY(routes_check_query(request));
    if (request->route->body != BODY_FILE)
        return check_json_length(request, get_declared_length(request));
    const char *type = request_get_header(request, "Content-Type");
    if (type != nullptr && strncasecmp(type, "multipart/", strlen("multipart/")) == 0)
        return reject(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "send the file itself as the body, not a form: curl -T FILE, or "
                      "--data-binary @FILE, rather than -F");
    return upload_begin(&request->upload, &self->service->uploads, &request->caller,
                        get_declared_length(request), &request->error);
}

static status_t receive_body(exchange_t *self, const char *data, size_t size)
{
    request_t *request = &self->request;
    TRY(access_recheck(request));
    if (request->upload != nullptr) {
        request->service->metrics.uploaded_bytes += size;
        return upload_write(request->upload, data, size, &request->error);
    }
    TRY(check_json_length(request, self->length + size));
    if (!array_reserve(&self->text, &self->capacity, self->length + size))
        return set_memory_error(&request->error);
    memcpy(self->text + self->length, data, size);
    self->length += size;
    return STATUS_OK;
}

/* The content type is not consulted, since `curl -d` calls everything a form. */
static status_t parse_body(exchange_t *self)
{
    request_t *request = &self->request;
    size_t bom_length = self->length >= 3 && memcmp(self->text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t json_error;
    request->body = self->length == 0
                        ? json_object()
                        : json_loadb(self->text + bom_length, self->length - bom_length,
                                     JSON_REJECT_DUPLICATES, &json_error);
    if (request->body == nullptr && self->length > 0)
        return reject(request, MHD_HTTP_BAD_REQUEST, "the body is not JSON: line %d, column %d: %s",
                      json_error.line, json_error.column, json_error.text);
    if (!json_is_object(request->body))
        return reject(request, MHD_HTTP_BAD_REQUEST, "the body must be a JSON object, in braces");
    return STATUS_OK;
}

static status_t dispatch_request(exchange_t *self)
{
    const route_t *route = self->request.route;
    TRY(access_recheck(&self->request));
    if (route->body == BODY_JSON)
        TRY(parse_body(self));
    status_t status = route->handle(&self->request);
    request_release_reader_slot(&self->request);
    return status;
}

/* Names the route and not the path, which could contain anything, a token included. */
static void log_reply(const request_t *request, double seconds)
{
    const route_t *route = request->route;
    if (strcmp(request->method, "GET") == 0 && request->code < MHD_HTTP_BAD_REQUEST)
        return;
    bool is_server_error = request->code >= MHD_HTTP_INTERNAL_SERVER_ERROR;
    const char *subject = row_get_text(request->item, "id");
    if (request->user[0] != '\0' && request->code < MHD_HTTP_BAD_REQUEST)
        subject = request->user;
    log_line("%s %s %u: user=%s subject=%s seconds=%.3f%s%s",
             route != nullptr ? route->method : "-", route != nullptr ? route->path : "-",
             request->code, request->caller.name[0] != '\0' ? request->caller.name : "-",
             subject != nullptr ? subject : "-", seconds, is_server_error ? ": " : "",
             is_server_error ? request->error.message : "");
}

static void discard_upload(request_t *request)
{
    upload_free(request->upload);
    request->upload = nullptr;
}

static enum MHD_Result send_reply(exchange_t *self)
{
    request_t *request = &self->request;
    discard_upload(request);
    status_t status = self->status == STATUS_OK ? STATUS_OK : reply_error(request, self->status);
    if (status == STATUS_OK && request->code == MHD_HTTP_METHOD_NOT_ALLOWED) {
        char methods[64];
        routes_list_methods(request->path, methods, sizeof methods);
        status = reply_header(request, "Allow", "%s", methods);
    }
    if (status != STATUS_OK)
        return MHD_NO;
    double seconds = clock_get_seconds() - self->start_s;
    metrics_count_reply(&request->service->metrics, request->code, seconds);
    log_reply(request, seconds);
    return MHD_queue_response(request->connection, request->code, request->reply);
}

static bool has_body(const request_t *request)
{
    return get_declared_length(request) > 0 ||
           request_get_header(request, "Transfer-Encoding") != nullptr;
}

static enum MHD_Result handle_headers(http_t *self, const request_t *request, void **state)
{
    exchange_t *exchange = *state = calloc(1, sizeof *exchange);
    if (exchange == nullptr)
        return MHD_NO;
    pthread_mutex_lock(&self->lock);
    self->active_request_count++;
    pthread_mutex_unlock(&self->lock);
    exchange->request = *request;
    exchange->start_s = exchange->failed_s = clock_get_seconds();
    exchange->status = admit_request(self, &exchange->request);
    exchange->rejected_early = exchange->status != STATUS_OK && has_body(request);
    return exchange->rejected_early ? send_reply(exchange) : MHD_YES;
}

/* No answer can be sent in mid-body, so the rest is discarded; after MAX_DRAIN_S, it is cut off. */
static enum MHD_Result handle_body(exchange_t *self, const char *data, size_t size)
{
    if (self->status != STATUS_OK)
        return clock_get_seconds() - self->failed_s < MAX_DRAIN_S ? MHD_YES : MHD_NO;
    self->status = receive_body(self, data, size);
    if (self->status != STATUS_OK) {
        self->failed_s = clock_get_seconds();
        discard_upload(&self->request);
    }
    return MHD_YES;
}

static enum MHD_Result handle_request(void *context, struct MHD_Connection *connection,
                                      const char *path, const char *method, const char *version,
                                      const char *data, size_t *size, void **state)
{
    (void)version;
    http_t *self = context;
    exchange_t *exchange = *state;
    if (exchange == nullptr)
        return handle_headers(
            self,
            &(request_t){.service = self->service,
                         .connection = connection,
                         .client =
                             MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
                                 ->socket_context,
                         .method = strcmp(method, "HEAD") == 0 ? "GET" : method,
                         .path = path},
            state);
    size_t received = *size;
    *size = 0;
    if (received > 0)
        return handle_body(exchange, data, received);
    if (exchange->status == STATUS_OK)
        exchange->status = dispatch_request(exchange);
    return send_reply(exchange);
}

/* Many clients send a whole body before they read, and closing on them would lose the answer. */
static void drain_socket(const exchange_t *self)
{
    char discarded[CONNECTION_BUFFER_BYTES];
    struct pollfd client = {request_get_socket(&self->request), POLLIN, 0};
    shutdown(client.fd, SHUT_WR);
    while (clock_get_seconds() - self->failed_s < MAX_DRAIN_S &&
           poll(&client, 1, LINGER_SILENCE_MS) > 0 &&
           recv(client.fd, discarded, sizeof discarded, 0) > 0)
        continue;
}

/* Also called when a client drops or times out. */
static void handle_completion(void *context, struct MHD_Connection *connection, void **state,
                              enum MHD_RequestTerminationCode cause)
{
    (void)connection, (void)cause;
    http_t *self = context;
    exchange_t *exchange = *state;
    if (exchange == nullptr)
        return;
    request_t *request = &exchange->request;
    if (exchange->rejected_early)
        drain_socket(exchange);
    if (request->upload != nullptr)
        log_line("an upload was interrupted: user=%s", request->caller.name);
    discard_upload(request);
    if (request->reply != nullptr)
        MHD_destroy_response(request->reply);
    if (request->client != nullptr)
        connections_end_request(self->service->connections, request->client);
    json_decref(request->item);
    json_decref(request->body);
    free(exchange->text);
    free(exchange);
    *state = nullptr;
    pthread_mutex_lock(&self->lock);
    self->active_request_count--;
    pthread_cond_signal(&self->request_ended);
    pthread_mutex_unlock(&self->lock);
}

static void handle_connection(void *context, struct MHD_Connection *connection, void **client,
                              enum MHD_ConnectionNotificationCode event)
{
    connections_t *connections = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *client = connections_add(
            connections,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr);
    else if (*client != nullptr)
        connections_remove(connections, *client);
}

status_t http_start(http_t **out, service_t *service, error_info_t *error)
{
    http_t *self = *out = malloc(sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    *self = (http_t){.service = service, .lock = PTHREAD_MUTEX_INITIALIZER};
    clock_init_condition(&self->request_ended);

    listener_t *listener = &service->listener;
    bool tls = listener->key != nullptr;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, listener->socket, nullptr},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)handle_completion, self},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)handle_connection, service->connections},
        {MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX, nullptr},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, nullptr},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)service->config->idle_timeout_s, nullptr},
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, listener->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, listener->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, nullptr},
    };
    listener->socket = -1;
    self->daemon = MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                                        MHD_USE_ITC | (tls ? MHD_USE_TLS : 0),
                                    0, nullptr, nullptr, handle_request, self, MHD_OPTION_ARRAY,
                                    options, MHD_OPTION_END);
    if (self->daemon == nullptr && tls)
        return set_error(error, ERR_INPUT,
                         "cannot start TLS: tls_certificate and tls_key must be a matching pair of "
                         "PEM files, with no passphrase");
    return self->daemon == nullptr ? set_error(error, ERR_IO, "cannot start the HTTP server")
                                   : STATUS_OK;
}

void http_reject_new_requests(http_t *self)
{
    if (self != nullptr)
        self->rejecting = true;
}

void http_stop(http_t *self)
{
    if (self == nullptr)
        return;
    double deadline = clock_get_seconds() + STOP_GRACE_S;
    pthread_mutex_lock(&self->lock);
    while (self->active_request_count > 0 &&
           clock_wait(&self->request_ended, &self->lock, deadline))
        continue;
    pthread_mutex_unlock(&self->lock);
    if (self->daemon != nullptr)
        MHD_stop_daemon(self->daemon);
    free(self);
}
