/* The HTTP server. Each connection has a thread, so a handler may block without stalling others. */
#pragma once

#include "service/service.h"

typedef struct http http_t;

/* Takes over the service's listening socket. The other calls take what this leaves, nullptr too. */
status_t http_start(http_t **out, service_t *service, error_info_t *error);

/* From now on new requests get 503. */
void http_reject_new_requests(http_t *self);

/* Gives the requests under way a moment to finish, closes every connection, and frees the server.
 */
void http_stop(http_t *self);
