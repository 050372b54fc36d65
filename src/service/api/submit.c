/* From a request to a queued job, with every check that can be made before running it. */
#include <string.h>

#include "service/api.h"
#include "service/job_directory.h"
#include "service/names.h"
#include "spec/document.h"
#include "spec/spec.h"
#include "store/datasets.h"

static constexpr int MAX_KEY_BYTES = 200; /* of an Idempotency-Key */

/* Sets `item` to the job that an earlier request with this key made, if there is one. */
static status_t load_idempotent_job(request_t *request, const char *key, const json_t *spec)
{
    json_t *earlier = nullptr;
    TRY(jobs_find_key(&request->service->store, request->caller.name, key, &earlier,
                      &request->error));
    if (earlier == nullptr)
        return STATUS_OK;
    status_t status =
        json_equal(spec, json_object_get(earlier, "spec"))
            ? api_load_item(request, &jobs_catalogue, row_get_text(earlier, "id"))
            : set_error(&request->error, ERR_INPUT,
                        "this Idempotency-Key was used for a different request, job %s: "
                        "give each job a key of its own",
                        row_get_text(earlier, "id"));
    json_decref(earlier);
    return status;
}

/* The first list in the spec that has this id. */
static const char *find_option_with_id(const json_t *spec, const char *id)
{
    const char *option = nullptr;
    json_t *list = nullptr;
    json_object_foreach ((json_t *)spec, option, list)
        for (size_t i = 0; i < json_array_size(list); i++)
            if (json_is_string(json_array_get(list, i)) &&
                strcmp(json_string_value(json_array_get(list, i)), id) == 0)
                return option;
    return "datasets";
}

/* Appends {"id", "name"} for each id. */
static status_t name_datasets(request_t *request, const json_t *spec, const json_t *ids,
                              json_t **named)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        json_t *row = nullptr;
        error_info_t *error = &request->error;
        status_t status = catalogue_get(&request->service->store, &datasets_catalogue,
                                        &request->caller, id, &row, error);
        if (status != STATUS_OK)
            return set_field_error(error, status, find_option_with_id(spec, id), "%s: %s",
                                   find_option_with_id(spec, id), error->message);
        document_append(named, json_pack("{ss ss}", "id", id, "name", row_get_text(row, "name")));
        json_decref(row);
    }
    return *named == nullptr ? set_memory_error(&request->error) : STATUS_OK;
}

/* job_process_free() takes whatever this leaves in `process`. */
static status_t check_job(request_t *request, new_job_t *job, job_process_t **process)
{
    service_t *service = request->service;
    error_info_t *error = &request->error;
    TRY(store_check_free_space(&service->store, 0, error));
    stop_condition_t stop = request_get_stop_condition(request);
    slot_t slot = {.user = &request->caller};
    TRY(slots_acquire(&service->checkers, &slot, stop, error));
    job_process_request_t check = {&service->store,
                                   service->config,
                                   &request->caller,
                                   job->spec,
                                   scheduler_estimate_threads(service->scheduler),
                                   stop};
    status_t status = job_process_start(process, &check, &job->cost, error);
    slots_release(&service->checkers, &slot);
    if (status != STATUS_OK)
        job_directory_name_datasets(error, job->datasets);
    TRY(reject_with(request, MHD_HTTP_UNPROCESSABLE_CONTENT, status));
    TRY(uploads_check_quota(&service->uploads, request->caller.name, job->cost.table_bytes, error));
    return store_check_free_space(&service->store, job->cost.table_bytes, error);
}

static status_t queue_job(request_t *request, new_job_t *job, job_process_t **process)
{
    bool added = false;
    TRY(reject_with(
        request, MHD_HTTP_TOO_MANY_REQUESTS,
        scheduler_submit(request->service->scheduler, job, process, &added, &request->error)));
    return added ? api_load_item(request, &jobs_catalogue, job->id.text)
                 : load_idempotent_job(request, job->idempotency_key, job->spec);
}

static status_t add_job(request_t *request, const json_t *spec, const char *key)
{
    new_job_t job = {store_new_id(), request->caller, .idempotency_key = key, .spec = spec};
    json_t *inputs = spec_list_datasets(spec), *earlier = spec_list_jobs(spec),
           *datasets = json_array();
    status_t status = name_datasets(request, spec, inputs, &datasets);
    item_name_t name;
    const char *requested_name = spec_get_text(spec, "name");
    job.name =
        requested_name != nullptr ? name.text : row_get_text(json_array_get(datasets, 0), "name");
    if (status == STATUS_OK && requested_name != nullptr)
        status = names_validate(&name, requested_name, &request->error);
    if (status == STATUS_OK && json_array_extend(inputs, earlier) != 0)
        status = set_memory_error(&request->error);
    job.inputs = inputs;
    job.datasets = datasets;
    job_process_t *process = nullptr;
    if (status == STATUS_OK)
        status = check_job(request, &job, &process);
    if (status == STATUS_OK)
        status = queue_job(request, &job, &process);
    job_process_free(process);
    json_decref(inputs);
    json_decref(earlier);
    json_decref(datasets);
    return status;
}

status_t api_submit_job(request_t *request)
{
    const char *key = request_get_header(request, "Idempotency-Key");
    if (key != nullptr && strlen(key) > MAX_KEY_BYTES)
        return reject(request, MHD_HTTP_BAD_REQUEST, "an Idempotency-Key has at most %d bytes",
                      MAX_KEY_BYTES);
    json_t *spec = nullptr;
    TRY(reject_with(request, MHD_HTTP_UNPROCESSABLE_CONTENT,
                    spec_parse(&spec, request->body, &request->error)));
    status_t status = key == nullptr ? STATUS_OK : load_idempotent_job(request, key, spec);
    if (status == STATUS_OK && request->item == nullptr)
        status = add_job(request, spec, key);
    json_decref(spec);
    return status == STATUS_OK ? api_reply_item(request, MHD_HTTP_ACCEPTED, &jobs_catalogue)
                               : status;
}
