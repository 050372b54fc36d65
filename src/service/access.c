#include "service/access.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#include "service/routes.h"
#include "store/jobs.h"

#define BEARER_SCHEME "Bearer"

bool access_is_secure(const request_t *request)
{
    const config_t *config = request->service->config;
    return config->tls_key != nullptr || config->behind_proxy;
}

static const char *skip_scheme(const char *url)
{
    const char *separator = strstr(url, "://");
    return separator != nullptr ? separator + 3 : "";
}

static bool url_has_host(const char *url, const char *host)
{
    return url != nullptr && strcasecmp(authority_split(skip_scheme(url)).host, host) == 0;
}

/* Nobody can rebind an address, or localhost. Any port will do, for the sake of SSH tunnels. With
 * TLS and no stated name, the certificate decides which names a browser accepts. */
static bool is_allowed_host(const service_t *service, const char *host)
{
    const config_t *config = service->config;
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) == 1 || inet_pton(AF_INET6, host, &address) == 1 ||
           strcasecmp(host, "localhost") == 0 || url_has_host(service->listener.url, host) ||
           url_has_host(config->public_url, host) ||
           (config->tls_key != nullptr && config->public_url == nullptr);
}

status_t access_check_site(request_t *request)
{
    const char *host = request_get_header(request, "Host"),
               *origin = request_get_header(request, "Origin");
    const char *public_url = request->service->config->public_url;
    if (host != nullptr && !is_allowed_host(request->service, authority_split(host).host))
        return reject(request, MHD_HTTP_FORBIDDEN,
                      "the Host header does not name this service: use its own address, or have "
                      "the administrator set public_url");
    if (origin != nullptr && (host == nullptr || strcasecmp(skip_scheme(origin), host) != 0) &&
        (public_url == nullptr || strcmp(origin, public_url) != 0))
        return reject(
            request, MHD_HTTP_FORBIDDEN,
            "the Origin header names another site, whose pages may not call this service");
    return STATUS_OK;
}

bool access_has_token(const request_t *request)
{
    const char *header = request_get_header(request, "Authorization");
    return header != nullptr && strncasecmp(header, BEARER_SCHEME, strlen(BEARER_SCHEME)) == 0;
}

static status_t identify_bearer(request_t *request)
{
    char secret[64] = "";
    sscanf(request_get_header(request, "Authorization"), "%*s %63s", secret);
    return credentials_check(&request->service->store, CREDENTIAL_TOKEN, secret, &request->caller,
                             &request->credential, &request->error);
}

status_t access_identify(request_t *request)
{
    if (access_has_token(request))
        return identify_bearer(request);
    const char *cookie = MHD_lookup_connection_value(request->connection, MHD_COOKIE_KIND,
                                                     request->service->cookie_name);
    if (cookie == nullptr)
        return STATUS_OK;
    /* SameSite does not keep out another port of this host, so a change must show its origin. */
    if (strcmp(request->method, "GET") != 0 && request_get_header(request, "Origin") == nullptr)
        return reject(request, MHD_HTTP_FORBIDDEN,
                      "a change made with the session cookie needs an Origin header; scripts "
                      "should send a token instead");
    return credentials_check(&request->service->store, CREDENTIAL_SESSION, cookie, &request->caller,
                             &request->credential, &request->error);
}

static status_t authorise_item(request_t *request)
{
    const route_t *route = request->route;
    const user_t *caller = &request->caller;
    TRY(reject_with(request, MHD_HTTP_NOT_FOUND,
                    catalogue_get(&request->service->store, route->catalogue, caller, request->id,
                                  &request->item, &request->error)));
    const char *owner = row_get_text(request->item, "owner");
    if (route->access == ACCESS_OWNER && !caller->admin && strcmp(owner, caller->name) != 0)
        return reject(request, MHD_HTTP_FORBIDDEN, "only its owner, %s, may change this %s", owner,
                      route->catalogue->noun);
    return STATUS_OK;
}

static status_t register_request(request_t *request)
{
    const route_t *route = request->route;
    bool reads_job = route->access == ACCESS_READER && route->catalogue == &jobs_catalogue;
    grant_t grant = {request->caller, request->credential,
                     store_id_from_text(reads_job ? request->id : "")};
    return reject_with(request, MHD_HTTP_TOO_MANY_REQUESTS,
                       connections_begin_request(request->service->connections, request->client,
                                                 &grant, &request->error));
}

status_t access_recheck(request_t *request)
{
    if (!connection_is_revoked(request->client))
        return STATUS_OK;
    bool valid = false;
    TRY(credentials_is_valid(&request->service->store, request->credential.text, &valid,
                             &request->error));
    return valid ? STATUS_OK
                 : reject(request, MHD_HTTP_UNAUTHORIZED,
                          "the token or session was revoked, or expired, during the request");
}

status_t access_authorise(request_t *request)
{
    access_t access = request->route->access;
    if (access == ACCESS_PUBLIC)
        return STATUS_OK;
    TRY(access_identify(request));
    const user_t *caller = &request->caller;
    if (caller->name[0] == '\0')
        return reject(request, MHD_HTTP_UNAUTHORIZED,
                      "send a valid token, as the header \"Authorization: Bearer TOKEN\"; the "
                      "administrator gives them out, and has one in the state directory's "
                      "admin.token");
    TRY(register_request(request));
    if (strcmp(request->user, "me") == 0)
        memcpy(request->user, caller->name, sizeof caller->name);
    if (!caller->admin && (access == ACCESS_ADMIN ||
                           (access == ACCESS_SELF && strcmp(request->user, caller->name) != 0)))
        return reject(request, MHD_HTTP_FORBIDDEN, "only an administrator may do this");
    return access == ACCESS_READER || access == ACCESS_OWNER ? authorise_item(request) : STATUS_OK;
}
