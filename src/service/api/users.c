/* Users and their tokens. */
#include "service/api.h"

static status_t reply_items(request_t *request, json_t *items)
{
    return reply_json(request, MHD_HTTP_OK, json_pack("{so}", "items", items));
}

static status_t reply_token(request_t *request, const credential_t *token)
{
    return reply_json(request, MHD_HTTP_CREATED,
                      json_pack("{ss ss ss}", "user", request->user, "id", token->id.text, "token",
                                token->secret));
}

static status_t load_user(request_t *request)
{
    json_t *users = nullptr;
    TRY(users_list(&request->service->store, request->user, &users, &request->error));
    request->item = json_incref(json_array_get(users, 0));
    json_decref(users);
    if (request->item == nullptr)
        return reject(request, MHD_HTTP_NOT_FOUND, "there is no user named %s", request->user);
    return STATUS_OK;
}

status_t api_list_users(request_t *request)
{
    json_t *users = nullptr;
    TRY(users_list(&request->service->store, nullptr, &users, &request->error));
    return reply_items(request, users);
}

status_t api_get_user(request_t *request)
{
    TRY(load_user(request));
    return reply_json(request, MHD_HTTP_OK, json_incref(request->item));
}

status_t api_add_user(request_t *request)
{
    const char *name = nullptr;
    int admin = false;
    TRY(request_unpack(request, "{\"name\": \"ada\", \"admin\": false}", "{ss s?b}", "name", &name,
                       "admin", &admin));
    credential_t token;
    TRY(users_add(&request->service->store, name, admin, &token, &request->error));
    snprintf(request->user, sizeof request->user, "%s", name);
    return reply_token(request, &token);
}

status_t api_remove_user(request_t *request)
{
    TRY(load_user(request));
    TRY(reject_with(request, MHD_HTTP_CONFLICT,
                    users_remove(&request->service->store, request->user, &request->error)));
    return reply_empty(request);
}

status_t api_list_tokens(request_t *request)
{
    json_t *tokens = nullptr;
    TRY(reject_with(
        request, MHD_HTTP_NOT_FOUND,
        credentials_list(&request->service->store, request->user, &tokens, &request->error)));
    return reply_items(request, tokens);
}

status_t api_add_token(request_t *request)
{
    const char *label = "";
    TRY(request_unpack(request, "{\"label\": \"laptop\"}", "{s?s}", "label", &label));
    credential_t token;
    TRY(reject_with(request, MHD_HTTP_NOT_FOUND,
                    credentials_issue(&request->service->store, request->user, CREDENTIAL_TOKEN,
                                      label, nullptr, &token, &request->error)));
    return reply_token(request, &token);
}

status_t api_revoke_tokens(request_t *request)
{
    const char *id = request->id[0] != '\0' ? request->id : nullptr;
    TRY(reject_with(
        request, MHD_HTTP_NOT_FOUND,
        credentials_revoke(&request->service->store, request->user, id, &request->error)));
    return reply_empty(request);
}
