#include "service/listener.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"

authority_t authority_split(const char *text)
{
    const char *colon = strrchr(text, ':');
    bool has_port = colon != nullptr && strchr(colon, ']') == nullptr;
    int length = (int)(has_port ? (size_t)(colon - text) : strlen(text));
    int bracket = length >= 2 && text[0] == '[' && text[length - 1] == ']';
    authority_t authority = {.port = has_port ? colon + 1 : ""};
    snprintf(authority.host, sizeof authority.host, "%.*s", length - 2 * bracket, text + bracket);
    return authority;
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static status_t bind_socket(listener_t *self, const struct addrinfo *address,
                            const config_t *config, error_info_t *error)
{
    if (!is_loopback(address->ai_addr) && self->key == nullptr && !config->behind_proxy)
        return set_error(error, ERR_INPUT,
                         "%s is not a loopback address, so it needs TLS: set tls_certificate and "
                         "tls_key, or behind_proxy and public_url if a proxy provides it",
                         config->listen);
    self->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (self->socket < 0 ||
        setsockopt(self->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(self->socket, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(self->socket, SOMAXCONN) != 0)
        return set_error(error, ERR_IO, "cannot listen on %s (%m): choose another with --listen",
                         config->listen);
    return STATUS_OK;
}

static status_t format_url(listener_t *self, authority_t *authority, error_info_t *error)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char port[8];
    if (getsockname(self->socket, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, nullptr, 0, port, sizeof port, NI_NUMERICSERV))
        return set_error(error, ERR_IO, "cannot tell the port that was bound");
    if (strcmp(authority->host, "0.0.0.0") == 0 || strcmp(authority->host, "::") == 0)
        gethostname(authority->host, sizeof authority->host - 1);
    bool ipv6 = strchr(authority->host, ':') != nullptr;
    snprintf(self->url, sizeof self->url, "%s://%s%s%s:%s", self->key != nullptr ? "https" : "http",
             ipv6 ? "[" : "", authority->host, ipv6 ? "]" : "", port);
    return STATUS_OK;
}

status_t listener_open(listener_t *self, const config_t *config, error_info_t *error)
{
    *self = (listener_t){.socket = -1};
    if (config->tls_key != nullptr) {
        TRY(files_read(config->tls_certificate, &self->certificate, error));
        TRY(files_read(config->tls_key, &self->key, error));
    }
    authority_t authority = authority_split(config->listen);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV},
                    *found = nullptr;
    if (authority.port[0] == '\0' || strtoul(authority.port, nullptr, 10) > UINT16_MAX ||
        getaddrinfo(authority.host, authority.port, &hints, &found) != 0)
        return set_error(error, ERR_INPUT,
                         "listen must be like 127.0.0.1:8470 or [::1]:8470, not %s",
                         config->listen);
    status_t status = bind_socket(self, found, config, error);
    freeaddrinfo(found);
    return status == STATUS_OK ? format_url(self, &authority, error) : status;
}

void listener_close(listener_t *self)
{
    if (self->socket >= 0)
        close(self->socket);
    free(self->certificate);
    free(self->key);
}
