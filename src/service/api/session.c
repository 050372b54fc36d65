/* Logging a browser in and out. */
#include <string.h>

#include "service/access.h"
#include "service/api.h"

static status_t reply_session(request_t *request)
{
    const config_t *config = request->service->config;
    const user_t *caller = &request->caller;
    json_t *user = caller->name[0] == '\0'
                       ? json_null()
                       : json_pack("{ss sb}", "name", caller->name, "admin", caller->admin);
    json_t *limits = json_pack(
        "{sI sI sI sI sI sI}", "upload_bytes", (json_int_t)config->max_upload_bytes,
        "decompressed_bytes", (json_int_t)config->max_decompressed_bytes, "disk_bytes",
        (json_int_t)config->max_disk_bytes, "queued_jobs", (json_int_t)config->max_queued_jobs,
        "job_memory_bytes", (json_int_t)config->max_job_memory_bytes, "job_seconds",
        (json_int_t)config->max_job_seconds);
    return reply_json(
        request, MHD_HTTP_OK,
        json_pack("{so ss so}", "user", user, "version", ESCAPEMENT_VERSION, "limits", limits));
}

static status_t set_cookie(request_t *request, const char *secret, int seconds)
{
    return reply_header(request, "Set-Cookie",
                        "%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Strict%s",
                        request->service->cookie_name, secret, seconds,
                        access_is_secure(request) ? "; Secure" : "");
}

status_t api_get_session(request_t *request)
{
    TRY(access_identify(request));
    return reply_session(request);
}

status_t api_log_in(request_t *request)
{
    const char *token = "", *code = nullptr;
    TRY(request_unpack(request, "{\"token\": \"...\"} or {\"code\": \"...\"}", "{s?s s?s}", "token",
                       &token, "code", &code));
    char secret[64] = "";
    sscanf(code != nullptr ? code : token, "%63s", secret); /* ignores pasted whitespace */
    credential_t session;
    TRY(credentials_log_in(&request->service->store,
                           code != nullptr ? CREDENTIAL_LINK : CREDENTIAL_TOKEN, secret,
                           &request->caller, &session, &request->error));
    if (request->caller.name[0] == '\0')
        return reject(request, MHD_HTTP_UNAUTHORIZED, "%s: ask the administrator for another",
                      code != nullptr ? "this link has been used or has expired"
                                      : "this token is not valid");
    TRY(reply_session(request));
    return set_cookie(request, session.secret, SESSION_SECONDS);
}

status_t api_log_out(request_t *request)
{
    if (!access_has_token(request)) /* a token is not a session to end */
        TRY(access_identify(request));
    if (request->caller.name[0] != '\0')
        TRY(credentials_revoke(&request->service->store, request->caller.name,
                               request->credential.text, &request->error));
    TRY(reply_empty(request));
    return set_cookie(request, "", 0);
}

/* The public address, or else the one that the caller used, which may be a tunnel's. */
static json_t *format_link_url(const request_t *request, const char *code)
{
    const service_t *service = request->service;
    const char *host = request_get_header(request, "Host"),
               *public_url = service->config->public_url;
    if (public_url != nullptr || host == nullptr)
        return json_sprintf("%s" USERS_LINK_PATH "%s",
                            public_url != nullptr ? public_url : service->listener.url, code);
    return json_sprintf("%s://%s" USERS_LINK_PATH "%s",
                        access_is_secure(request) ? "https" : "http", host, code);
}

status_t api_add_link(request_t *request)
{
    /* A user's own link is revoked with the token that requested it. */
    bool is_caller = strcmp(request->user, request->caller.name) == 0;
    credential_t link;
    TRY(reject_with(request, MHD_HTTP_NOT_FOUND,
                    credentials_issue(&request->service->store, request->user, CREDENTIAL_LINK,
                                      "link", is_caller ? request->credential.text : nullptr, &link,
                                      &request->error)));
    return reply_json(request, MHD_HTTP_CREATED,
                      json_pack("{so ss}", "url", format_link_url(request, link.secret),
                                "expires_at", link.expires_at));
}
