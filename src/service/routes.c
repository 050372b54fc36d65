#include "service/routes.h"

#include <string.h>

#include "service/api.h"
#include "service/assets.h"
#include "store/datasets.h"
#include "store/jobs.h"

#define DATASETS .catalogue = (&datasets_catalogue)
#define JOBS .catalogue = (&jobs_catalogue)
#define LIST "q owner limit offset"
#define SCALE "mutation_rate generation_time"

const route_t routes[] = {
    {"GET", "/healthz", api_get_health, .access = ACCESS_PUBLIC},
    {"GET", "/metrics", api_get_metrics, .access = ACCESS_PUBLIC},
    {"GET", "/session", api_get_session, .access = ACCESS_PUBLIC},
    {"POST", "/session", api_log_in, .access = ACCESS_PUBLIC, .body = BODY_JSON},
    {"DELETE", "/session", api_log_out, .access = ACCESS_PUBLIC},

    {"GET", "/v1/datasets", api_list_items, .access = ACCESS_USER, DATASETS, .query = LIST " kind"},
    {"POST", "/v1/datasets", api_upload_dataset, .access = ACCESS_USER, .body = BODY_FILE,
     .query = "name"},
    {"PUT", "/v1/datasets", api_upload_dataset, .access = ACCESS_USER, .body = BODY_FILE,
     .query = "name"},
    {"POST", "/v1/datasets/example", api_add_example, .access = ACCESS_USER},
    {"PUT", "/v1/datasets/{id}", api_upload_dataset, .access = ACCESS_USER, .body = BODY_FILE},
    {"GET", "/v1/datasets/{id}", api_get_dataset, .access = ACCESS_READER, DATASETS},
    {"PATCH", "/v1/datasets/{id}", api_update_item, .access = ACCESS_OWNER, DATASETS,
     .body = BODY_JSON},
    {"DELETE", "/v1/datasets/{id}", api_delete_item, .access = ACCESS_OWNER, DATASETS,
     .query = "force"},

    {"GET", "/v1/jobs", api_list_items, .access = ACCESS_USER, JOBS, .query = LIST " state kind"},
    {"POST", "/v1/jobs", api_submit_job, .access = ACCESS_USER, .body = BODY_JSON},
    {"GET", "/v1/jobs/{id}", api_get_job, .access = ACCESS_READER, JOBS, .query = "wait"},
    {"PATCH", "/v1/jobs/{id}", api_update_item, .access = ACCESS_OWNER, JOBS, .body = BODY_JSON},
    {"DELETE", "/v1/jobs/{id}", api_delete_job, .access = ACCESS_OWNER, JOBS, .query = "force"},
    {"POST", "/v1/jobs/{id}/cancel", api_cancel_job, .access = ACCESS_OWNER, JOBS},
    {"GET", "/v1/jobs/{id}/events", api_stream_events, .access = ACCESS_READER, JOBS},
    {"GET", "/v1/jobs/{id}/trace", api_get_trace, .access = ACCESS_READER, JOBS, .query = "offset"},
    {"GET", "/v1/jobs/{id}/result", api_get_result, .access = ACCESS_READER, JOBS,
     .query = "wait format with population " SCALE},
    {"GET", "/v1/jobs/{id}/change", api_compare_sizes, .access = ACCESS_READER, JOBS,
     .query = "wait from to " SCALE},
    {"GET", "/v1/jobs/{id}/table", api_get_table, .access = ACCESS_READER, JOBS,
     .query = "wait format region haplotypes bins"},
    {"GET", "/v1/jobs/{id}/trees", api_get_tree_sequence, .access = ACCESS_READER, JOBS,
     .query = "wait contig draw"},
    {"GET", "/v1/jobs/{id}/tree", api_get_local_tree, .access = ACCESS_READER, JOBS,
     .query = "wait contig position draw"},
    {"GET", "/v1/formats", api_list_formats, .access = ACCESS_USER},

    {"GET", "/v1/users", api_list_users, .access = ACCESS_ADMIN},
    {"POST", "/v1/users", api_add_user, .access = ACCESS_ADMIN, .body = BODY_JSON},
    {"GET", "/v1/users/{user}", api_get_user, .access = ACCESS_SELF},
    {"DELETE", "/v1/users/{user}", api_remove_user, .access = ACCESS_ADMIN},
    {"GET", "/v1/users/{user}/tokens", api_list_tokens, .access = ACCESS_SELF},
    {"POST", "/v1/users/{user}/tokens", api_add_token, .access = ACCESS_ADMIN, .body = BODY_JSON},
    {"DELETE", "/v1/users/{user}/tokens", api_revoke_tokens, .access = ACCESS_SELF},
    {"DELETE", "/v1/users/{user}/tokens/{id}", api_revoke_tokens, .access = ACCESS_SELF},
    {"POST", "/v1/users/{user}/links", api_add_link, .access = ACCESS_SELF},
    {},
};

static const route_t asset_route = {"GET", "/{file}", api_get_asset, .access = ACCESS_PUBLIC};

/* A slash at the end of the path is ignored. Parameters are copied if `request` is given. */
static bool path_matches(const char *pattern, const char *path, request_t *request)
{
    while (*pattern != '\0') {
        if (*pattern != '{') {
            if (*pattern++ != *path++)
                return false;
            continue;
        }
        int length = (int)strcspn(path, "/");
        if (length == 0)
            return false;
        if (request != nullptr)
            snprintf(strncmp(pattern, "{id}", 4) == 0 ? request->id : request->user,
                     REQUEST_NAME_MAX + 1, "%.*s", length, path);
        path += length;
        pattern = strchr(pattern, '}') + 1;
    }
    return *path == '\0' || strcmp(path, "/") == 0;
}

static bool is_asset(const char *path)
{
    return strcmp(path, "/") == 0 || asset_find(path) != nullptr;
}

void routes_list_methods(const char *path, char *methods, size_t size)
{
    size_t length = (size_t)snprintf(methods, size, "%s", is_asset(path) ? "GET" : "");
    for (const route_t *route = routes; route->method != nullptr && length < size; route++)
        if (path_matches(route->path, path, nullptr))
            length += (size_t)snprintf(methods + length, size - length, "%s%s",
                                       length > 0 ? ", " : "", route->method);
}

status_t routes_match(request_t *request)
{
    for (const route_t *route = routes; route->method != nullptr; route++) {
        if (strcmp(route->method, request->method) == 0 &&
            path_matches(route->path, request->path, nullptr)) {
            request->route = route;
            path_matches(route->path, request->path, request);
            return STATUS_OK;
        }
    }
    if (strcmp(request->method, asset_route.method) == 0 && is_asset(request->path)) {
        request->route = &asset_route;
        return STATUS_OK;
    }
    char methods[64];
    routes_list_methods(request->path, methods, sizeof methods);
    if (methods[0] != '\0')
        return reject(request, MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes only %s", methods);
    return reject(request, MHD_HTTP_NOT_FOUND, "there is no such path: /openapi.json lists them");
}

static bool contains_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (; words != nullptr && *words != '\0'; words += strspn(words, " ")) {
        size_t span = strcspn(words, " ");
        if (span == length && strncmp(words, word, length) == 0)
            return true;
        words += span;
    }
    return false;
}

static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    (void)kind, (void)value;
    request_t *request = context;
    const char *known = request->route->query;
    if (name[0] == '\0' || contains_word(known, name))
        return MHD_YES;
    (void)reject_field(request, MHD_HTTP_BAD_REQUEST, name,
                       "unknown query parameter \"%.40s\"; this call takes: %s", name,
                       known != nullptr ? known : "none");
    return MHD_NO;
}

status_t routes_check_query(request_t *request)
{
    if (request->route->access != ACCESS_PUBLIC)
        MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, check_parameter,
                                  request);
    return request->code == 0 ? STATUS_OK : ERR_INPUT;
}
