#include "service/connections.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "service/clock.h"
#include "store/jobs.h"

static constexpr double CHECK_INTERVAL_S = 0.4;
static constexpr double REVOCATION_GRACE_S = 0.7; /* for a request to end by itself */

/* Anonymous connections are closed once fewer than this remain, so new ones can be accepted. */
static constexpr int SPARE_CONNECTIONS = 200;
static constexpr int IPV6_PREFIX_BYTES = 8; /* one host usually has a whole /64 */

typedef enum { UNUSED, ANONYMOUS, AUTHENTICATED, STREAMING, CLOSING } connection_state_t;

struct client_connection {
    connection_state_t state;
    int socket;
    struct in6_addr address;
    uint64_t serial;   /* increases with each connection, and each start and end of a request */
    double since_s;    /* when `serial` was set */
    double deadline_s; /* of an anonymous connection, or of a revoked request */
    grant_t grant;
    size_t reply_bytes;
    atomic_bool is_revoked;
};

struct connections {
    store_t *store;
    const config_t *config;
    pthread_t monitor;
    bool has_monitor;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t stop_requested;
    bool stopping;
    uint64_t next_serial;
    size_t used_length; /* no entry from here on is in use */
    client_connection_t connection[CONNECTIONS_MAX];
};

static bool has_grant(const client_connection_t *connection)
{
    return connection->state == AUTHENTICATED || connection->state == STREAMING;
}

static void set_state(connections_t *self, client_connection_t *connection,
                      connection_state_t state)
{
    connection->state = state;
    connection->serial = self->next_serial++;
    connection->since_s = clock_get_seconds();
}

void connection_discard_on_close(const client_connection_t *connection)
{
    setsockopt(connection->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
               sizeof(struct linger));
}

/* Wakes the connection's thread, which then closes the socket. */
static void close_connection(client_connection_t *connection)
{
    if (has_grant(connection))
        connection_discard_on_close(connection);
    shutdown(connection->socket, SHUT_RDWR);
    connection->state = CLOSING;
}

static struct in6_addr get_address_key(const struct sockaddr *address)
{
    struct in6_addr key = {};
    if (address->sa_family == AF_INET) {
        key.s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
    } else if (address->sa_family == AF_INET6) {
        const struct in6_addr *ipv6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
        memcpy(&key, ipv6, IN6_IS_ADDR_V4MAPPED(ipv6) ? sizeof key : IPV6_PREFIX_BYTES);
    }
    return key;
}

/* Behind a proxy every connection has the proxy's address, so only the total is limited. */
static void evict_if_at_limit(connections_t *self, const struct in6_addr *address)
{
    client_connection_t *oldest = nullptr, *oldest_of_address = nullptr;
    size_t open_count = 0, address_count = 0;
    for (size_t i = 0; i < self->used_length; i++) {
        client_connection_t *connection = &self->connection[i];
        open_count += connection->state == ANONYMOUS || has_grant(connection);
        if (connection->state != ANONYMOUS)
            continue;
        if (oldest == nullptr || connection->serial < oldest->serial)
            oldest = connection;
        if (!IN6_ARE_ADDR_EQUAL(&connection->address, address))
            continue;
        address_count++;
        if (oldest_of_address == nullptr || connection->serial < oldest_of_address->serial)
            oldest_of_address = connection;
    }
    const config_t *config = self->config;
    if (!config->behind_proxy && oldest_of_address != nullptr &&
        address_count >= config->max_connections_per_address)
        close_connection(oldest_of_address);
    else if (oldest != nullptr && open_count >= CONNECTIONS_MAX - SPARE_CONNECTIONS)
        close_connection(oldest);
}

client_connection_t *connections_add(connections_t *self, int socket,
                                     const struct sockaddr *address)
{
    struct in6_addr key = get_address_key(address);
    pthread_mutex_lock(&self->lock);
    evict_if_at_limit(self, &key);
    size_t index = 0;
    while (index < self->used_length && self->connection[index].state != UNUSED)
        index++;
    client_connection_t *connection = index < CONNECTIONS_MAX ? &self->connection[index] : nullptr;
    if (connection != nullptr) {
        self->used_length = max_size(self->used_length, index + 1);
        *connection = (client_connection_t){.socket = socket, .address = key};
        set_state(self, connection, ANONYMOUS);
        connection->deadline_s = connection->since_s + (double)self->config->header_timeout_s;
    }
    pthread_mutex_unlock(&self->lock);
    return connection;
}

void connections_remove(connections_t *self, client_connection_t *connection)
{
    pthread_mutex_lock(&self->lock);
    connection->state = UNUSED;
    while (self->used_length > 0 && self->connection[self->used_length - 1].state == UNUSED)
        self->used_length--;
    pthread_mutex_unlock(&self->lock);
}

/* Moves the connection to `state` unless its user has the maximum of connections in that state. */
static bool enter_state(connections_t *self, client_connection_t *connection,
                        connection_state_t state, const grant_t *grant)
{
    pthread_mutex_lock(&self->lock);
    size_t count = 0;
    for (size_t i = 0; i < self->used_length; i++) {
        const client_connection_t *other = &self->connection[i];
        count += other != connection && other->state == state &&
                 strcmp(other->grant.user.name, grant->user.name) == 0;
    }
    bool admitted = count < self->config->max_requests_per_user;
    if (admitted && connection->state == ANONYMOUS) {
        connection->grant = *grant;
        set_state(self, connection, state);
    } else if (admitted && connection->state != CLOSING) {
        connection->state = state;
    }
    pthread_mutex_unlock(&self->lock);
    return admitted;
}

static status_t set_limit_error(const connections_t *self, const char *requests,
                                error_info_t *error)
{
    return set_error(
        error, ERR_LIMIT,
        "you have %" PRIu64
        " %s open, which is the limit (max_requests_per_user): close some, or let them finish",
        self->config->max_requests_per_user, requests);
}

status_t connections_begin_request(connections_t *self, client_connection_t *connection,
                                   const grant_t *grant, error_info_t *error)
{
    return enter_state(self, connection, AUTHENTICATED, grant)
               ? STATUS_OK
               : set_limit_error(self, "requests", error);
}

status_t connections_begin_stream(connections_t *self, client_connection_t *connection,
                                  error_info_t *error)
{
    return enter_state(self, connection, STREAMING, &connection->grant)
               ? STATUS_OK
               : set_limit_error(self, "waits, event streams and downloads", error);
}

/* The next request may start at the end of the idle timeout, and then has its own time. */
void connections_end_request(connections_t *self, client_connection_t *connection)
{
    pthread_mutex_lock(&self->lock);
    if (connection->state != CLOSING) {
        set_state(self, connection, ANONYMOUS);
        connection->deadline_s = connection->since_s + (double)(self->config->idle_timeout_s +
                                                                self->config->header_timeout_s);
        connection->is_revoked = false;
        connection->reply_bytes = 0;
    }
    pthread_mutex_unlock(&self->lock);
}

void connections_set_reply_bytes(connections_t *self, client_connection_t *connection, size_t bytes)
{
    pthread_mutex_lock(&self->lock);
    connection->reply_bytes = bytes;
    pthread_mutex_unlock(&self->lock);
}

size_t connections_sum_reply_bytes(connections_t *self, const user_t *user)
{
    size_t total = 0;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < self->used_length; i++) {
        const client_connection_t *connection = &self->connection[i];
        if (has_grant(connection) && strcmp(connection->grant.user.name, user->name) == 0)
            total += connection->reply_bytes;
    }
    pthread_mutex_unlock(&self->lock);
    return total;
}

bool connection_is_revoked(const client_connection_t *connection)
{
    return connection->is_revoked;
}

/* The database is polled, because `escapement users` changes it from another process. While it
 * cannot be read, the grant stands. */
static bool is_grant_revoked(store_t *store, const grant_t *grant)
{
    error_info_t ignored;
    bool valid = true;
    if (credentials_is_valid(store, grant->credential.text, &valid, &ignored) != STATUS_OK)
        return false;
    if (valid && grant->job.text[0] != '\0' &&
        catalogue_is_visible(store, &jobs_catalogue, &grant->user, grant->job.text, &valid,
                             &ignored) != STATUS_OK)
        return false;
    return !valid;
}

/* Called with the lock held, and releases it during the query. */
static void check_connection(connections_t *self, client_connection_t *connection)
{
    double now = clock_get_seconds();
    if (connection->state == ANONYMOUS || (has_grant(connection) && connection->is_revoked)) {
        if (now > connection->deadline_s)
            close_connection(connection);
        return;
    }
    if (!has_grant(connection) || now - connection->since_s < CHECK_INTERVAL_S)
        return;
    grant_t grant = connection->grant;
    uint64_t serial = connection->serial;
    pthread_mutex_unlock(&self->lock);
    bool revoked = is_grant_revoked(self->store, &grant);
    pthread_mutex_lock(&self->lock);
    if (revoked && connection->serial == serial) {
        connection->is_revoked = true;
        connection->deadline_s = now + REVOCATION_GRACE_S;
    }
}

static void *monitor_connections(void *context)
{
    connections_t *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        clock_wait(&self->stop_requested, &self->lock, clock_get_seconds() + CHECK_INTERVAL_S);
        for (size_t i = 0; i < self->used_length; i++)
            check_connection(self, &self->connection[i]);
    }
    pthread_mutex_unlock(&self->lock);
    return nullptr;
}

status_t connections_start(connections_t **out, store_t *store, const config_t *config,
                           error_info_t *error)
{
    connections_t *self = *out = calloc(1, sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    self->store = store;
    self->config = config;
    pthread_mutex_init(&self->lock, nullptr);
    clock_init_condition(&self->stop_requested);
    self->has_monitor = pthread_create(&self->monitor, nullptr, monitor_connections, self) == 0;
    return self->has_monitor
               ? STATUS_OK
               : set_error(error, ERR_MEMORY, "cannot start the connection monitor's thread");
}

void connections_stop(connections_t *self)
{
    if (self == nullptr)
        return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_signal(&self->stop_requested);
    pthread_mutex_unlock(&self->lock);
    if (self->has_monitor)
        pthread_join(self->monitor, nullptr);
    free(self);
}
