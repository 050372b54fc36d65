/* Listing, showing, changing and deleting, for datasets and jobs alike. */
#include <string.h>

#include "service/api.h"
#include "service/names.h"
#include "service/routes.h"
#include "spec/document.h"
#include "store/jobs.h"
#include "store/removal.h"

static constexpr int DEFAULT_PAGE_SIZE = 100;
static constexpr int MAX_PAGE_SIZE = 1000;

/* From the store's row to the API's object. */
static void describe_item(request_t *request, const catalogue_t *catalogue, json_t *row)
{
    if (catalogue == &jobs_catalogue) {
        scheduler_describe(request->service->scheduler, row);
        return;
    }
    json_t *summary = json_incref(json_object_get(row, "summary"));
    json_object_del(row, "summary");
    json_object_del(row, "digest");
    json_object_update_missing_new(row, summary);
}

status_t api_load_item(request_t *request, const catalogue_t *catalogue, const char *id)
{
    json_t *row = nullptr;
    TRY(reject_with(request, MHD_HTTP_NOT_FOUND,
                    catalogue_get(&request->service->store, catalogue, &request->caller, id, &row,
                                  &request->error)));
    json_decref(request->item);
    request->item = row;
    return STATUS_OK;
}

status_t api_reply_item(request_t *request, unsigned code, const catalogue_t *catalogue)
{
    describe_item(request, catalogue, request->item);
    TRY(reply_json(request, code, json_incref(request->item)));
    return code == MHD_HTTP_OK ? STATUS_OK
                               : reply_header(request, "Location", "/v1/%ss/%s", catalogue->noun,
                                              row_get_text(request->item, "id"));
}

status_t api_list_items(request_t *request)
{
    double limit = DEFAULT_PAGE_SIZE, offset = 0;
    TRY(request_get_number(request, "limit", 1, MAX_PAGE_SIZE, &limit));
    TRY(request_get_number(request, "offset", 0, INT32_MAX, &offset));
    const char *owner = request_get_query(request, "owner");
    catalogue_filter_t filter = {
        .owner = owner != nullptr && strcmp(owner, "me") == 0 ? request->caller.name : owner,
        .kind = request_get_query(request, "kind"),
        .state = request_get_query(request, "state"),
        .text = request_get_query(request, "q"),
        .limit = (size_t)limit,
        .offset = (size_t)offset,
    };
    const catalogue_t *catalogue = request->route->catalogue;
    json_t *page = nullptr;
    TRY(request_acquire_reader_slot(request));
    TRY(catalogue_list(&request->service->store, catalogue, &request->caller, &filter, &page,
                       &request->error));
    const json_t *items = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        describe_item(request, catalogue, json_array_get(items, i));
    return reply_json(request, MHD_HTTP_OK, page);
}

status_t api_update_item(request_t *request)
{
    const char *name = nullptr;
    TRY(request_unpack(request, "{\"name\": \"...\", \"shared\": true}", "{s?s s?b}", "name", &name,
                       "shared", &(int){}));
    if (name != nullptr) {
        item_name_t trimmed;
        TRY(names_validate(&trimmed, name, &request->error));
        TRY(document_set(request->body, "name", json_string(trimmed.text), &request->error));
    }
    const catalogue_t *catalogue = request->route->catalogue;
    TRY(catalogue_update(&request->service->store, catalogue, request->id, request->body,
                         &request->error));
    TRY(api_load_item(request, catalogue, request->id));
    return api_reply_item(request, MHD_HTTP_OK, catalogue);
}

status_t api_delete_item(request_t *request)
{
    const char *force = request_get_query(request, "force");
    if (force != nullptr && strcasecmp(force, "true") != 0 && strcasecmp(force, "false") != 0)
        return reject_field(request, MHD_HTTP_BAD_REQUEST, "force",
                            "force must be true or false, not \"%.40s\"", force);
    service_t *service = request->service;
    json_t *cancelled_jobs = nullptr;
    TRY(reject_with(request, MHD_HTTP_CONFLICT,
                    removal_delete_item(&service->store, request->route->catalogue, request->id,
                                        force != nullptr && strcasecmp(force, "true") == 0,
                                        &cancelled_jobs, &request->error)));
    for (size_t i = 0; i < json_array_size(cancelled_jobs); i++)
        scheduler_withdraw(service->scheduler,
                           row_get_text(json_array_get(cancelled_jobs, i), "id"));
    json_decref(cancelled_jobs);
    return reply_empty(request);
}
