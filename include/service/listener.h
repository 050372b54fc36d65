/* The socket that the service listens on, and the rule that only loopback may go without TLS. */
#pragma once

#include "service/config.h"

typedef struct {
    int socket;              /* -1 once the HTTP server has taken it over */
    char *certificate, *key; /* PEM, or nullptr */
    char url[320];
} listener_t;

/* listener_close() is safe afterwards, whatever the result. */
status_t listener_open(listener_t *self, const config_t *config, error_info_t *error);
void listener_close(listener_t *self);

typedef struct {
    char host[256];   /* without the brackets of an IPv6 address */
    const char *port; /* within the text that was split; "" if it has none */
} authority_t;

/* Splits HOST[:PORT]. */
authority_t authority_split(const char *text);
