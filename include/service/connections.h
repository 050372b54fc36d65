/* The open connections: limits for each address and each user, deadlines, and revocation.
 *
 * A connection is anonymous until a request on it is authenticated, and again after that request.
 * Past a limit, the oldest anonymous connection is closed and the new one is admitted, since users
 * behind one tunnel, NAT or proxy share an address. */
#pragma once

#include <sys/socket.h>

#include "service/config.h"
#include "store/users.h"

static constexpr int CONNECTIONS_MAX = 2000;

typedef struct connections connections_t;
typedef struct client_connection client_connection_t;

/* Starts a thread that enforces deadlines and revocations. connections_stop() takes whatever this
 * leaves, nullptr included; call it once every connection has been removed. */
status_t connections_start(connections_t **out, store_t *store, const config_t *config,
                           error_info_t *error);
void connections_stop(connections_t *self);

/* nullptr if all CONNECTIONS_MAX are in use. The socket must stay open until connections_remove().
 */
client_connection_t *connections_add(connections_t *self, int socket,
                                     const struct sockaddr *address);
void connections_remove(connections_t *self, client_connection_t *connection);

/* What a request depends on. */
typedef struct {
    user_t user;
    store_id_t credential;
    store_id_t job; /* "" if it does not read one */
} grant_t;

/* Both give ERR_LIMIT if the user has too many such requests open. The second is for a request that
 * has begun, and now becomes a wait, an event stream or a download. */
status_t connections_begin_request(connections_t *self, client_connection_t *connection,
                                   const grant_t *grant, error_info_t *error);
status_t connections_begin_stream(connections_t *self, client_connection_t *connection,
                                  error_info_t *error);
void connections_end_request(connections_t *self, client_connection_t *connection);

/* The size of a reply that stays in memory until the request ends, and the user's total. */
void connections_set_reply_bytes(connections_t *self, client_connection_t *connection,
                                 size_t bytes);
size_t connections_sum_reply_bytes(connections_t *self, const user_t *user);

/* Whether the request's credential was revoked, or its job deleted or unshared, by whatever means.
 * The request should then end; if it does not, its connection is reset. */
bool connection_is_revoked(const client_connection_t *connection);

/* Makes closing the socket reset it, which discards what the kernel has not sent yet. */
void connection_discard_on_close(const client_connection_t *connection);
