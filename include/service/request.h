/* One HTTP request, as a handler sees it: what was asked, and ways to answer. */
#pragma once

#include <microhttpd.h>

#include "service/service.h"
#include "spec/document.h"

static constexpr int REQUEST_NAME_MAX = 800; /* bytes: 200 characters of UTF-8 */
static constexpr int REPLY_JSON_FLAGS = JSON_COMPACT | JSON_REAL_PRECISION(DOCUMENT_DIGITS);

typedef struct {
    service_t *service;
    struct MHD_Connection *connection;
    client_connection_t *client;
    const char *method, *path;

    /* What the route's path and its rule of access gave. */
    const struct route *route;
    char id[REQUEST_NAME_MAX + 1];   /* {id} */
    char user[REQUEST_NAME_MAX + 1]; /* {user}, with "me" replaced */
    user_t caller;
    store_id_t credential; /* the caller's */
    json_t *item;          /* the row of the dataset or job that {id} names */

    json_t *body;     /* an object, if the route takes JSON */
    upload_t *upload; /* written in full, if the route takes a file */

    slot_t reader_slot; /* its `user` is nullptr unless it is held */

    /* A handler either sets a reply, or fails with `error` and perhaps its own `code`. */
    unsigned code;
    struct MHD_Response *reply;
    error_info_t error;
} request_t;

/* Fail with a status code other than the usual one (422 for ERR_INPUT, 413 for ERR_LIMIT). */
#define reject(request, http_code, ...) reject_field(request, http_code, "", __VA_ARGS__)
#define reject_field(request, http_code, field, ...)                                               \
    ((request)->code = (http_code),                                                                \
     set_field_error(&(request)->error, ERR_INPUT, field, __VA_ARGS__))

/* Passes `status` on; if it is the caller's fault, it will be answered with `code`. */
status_t reject_with(request_t *self, unsigned code, status_t status);

/* Each is nullptr if it is absent or empty. */
const char *request_get_header(const request_t *self, const char *name);
const char *request_get_query(const request_t *self, const char *name);

/* Leaves `value` alone if the parameter is absent, and lowers it to `maximum` if it is more. */
status_t request_get_number(request_t *self, const char *name, double minimum, double maximum,
                            double *value);

/* Like json_unpack() on the body; `shape` describes it in the error. */
status_t request_unpack(request_t *self, const char *shape, const char *format, ...);

int request_get_socket(const request_t *self);

/* Set once the client has disconnected, its access is revoked, or the service is stopping. */
stop_condition_t request_get_stop_condition(const request_t *self);

/* Call before work whose time or memory grows with the stored data. Waits while the caller has too
 * much of it under way, or unread replies that take too much memory. The server releases the slot
 * when the handler returns. */
status_t request_acquire_reader_slot(request_t *self);
void request_release_reader_slot(request_t *self);

/* Counts the request among its user's waits, event streams and downloads; 429 past the limit. */
status_t request_begin_stream(request_t *self);

/* Each takes over what it is given, which is nullptr if making it failed. */
status_t reply_with(request_t *self, unsigned code, const char *media_type,
                    struct MHD_Response *reply);
status_t reply_json(request_t *self, unsigned code, json_t *value);
status_t reply_empty(request_t *self);

/* A 200 with what write() prints. */
status_t reply_printed(request_t *self, const char *media_type,
                       status_t (*write)(request_t *, const void *context, FILE *out),
                       const void *context);

/* A 200 with a body of unknown length, which is cut off if the caller's access is revoked.
 * release(context) is called in the end, whatever happens. */
status_t reply_stream(request_t *self, const char *media_type, MHD_ContentReaderCallback read,
                      MHD_ContentReaderFreeCallback release, void *context);

/* Adds a header to the reply that has been set. */
status_t reply_header(request_t *self, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Replaces any reply by the problem document for a failure. */
status_t reply_error(request_t *self, status_t failure);
