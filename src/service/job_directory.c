#include "service/job_directory.h"

#include <string.h>
#include <unistd.h>

#include "spec/spec.h"
#include "store/datasets.h"
#include "store/jobs.h"
#include "store/results.h"

typedef struct {
    const char *directory;
    store_t *store;
    const user_t *owner;
} staging_t;

static status_t write_json(const staging_t *self, const char *name, const json_t *value,
                           error_info_t *error)
{
    path_t path = path_join(self->directory, name);
    return json_dump_file(value, path.text, 0) == 0 ? STATUS_OK
                                                    : files_set_error("write", path.text, error);
}

static status_t stage_dataset(const staging_t *self, const char *id, error_info_t *error)
{
    json_t *dataset = nullptr;
    TRY(catalogue_get(self->store, &datasets_catalogue, self->owner, id, &dataset, error));
    const char *digest = row_get_text(dataset, "digest");
    status_t status = datasets_verify_if_unchecksummed(self->store, dataset, error);
    if (status == STATUS_OK)
        status = files_link(store_get_path(self->store, STORE_DATASETS, digest).text,
                            path_join(self->directory, id).text, error);
    else
        error_info_set(error, "", "%s: %s", id, error->message);
    json_decref(dataset);
    return status;
}

static status_t stage_result(const staging_t *self, const char *id, error_info_t *error)
{
    json_t *job = nullptr, *result = nullptr;
    TRY(catalogue_get(self->store, &jobs_catalogue, self->owner, id, &job, error));
    json_decref(job);
    TRY(results_get(self->store, id, &result, error));
    status_t status = write_json(self, id, result, error);
    json_decref(result);
    return status;
}

/* Takes the reference to `ids`. */
static status_t stage_each(const staging_t *self, json_t *ids,
                           status_t (*stage)(const staging_t *, const char *, error_info_t *),
                           error_info_t *error)
{
    status_t status = ids == nullptr ? set_memory_error(error) : STATUS_OK;
    for (size_t i = 0; i < json_array_size(ids) && status == STATUS_OK; i++)
        status = stage(self, json_string_value(json_array_get(ids, i)), error);
    json_decref(ids);
    return status;
}

status_t job_directory_create(const char *directory, store_t *store, const user_t *owner,
                              const json_t *spec, error_info_t *error)
{
    const staging_t staging = {directory, store, owner};
    TRY(files_make_directory(directory, error));
    TRY(stage_each(&staging, spec_list_datasets(spec), stage_dataset, error));
    TRY(stage_each(&staging, spec_list_jobs(spec), stage_result, error));
    return write_json(&staging, JOB_SPEC_FILE, spec, error);
}

status_t job_directory_collect(const char *directory, json_t **result, const char *table_path,
                               error_info_t *error)
{
    path_t table = path_join(directory, JOB_TABLE_FILE);
    if (access(table.text, F_OK) == 0)
        TRY(files_link(table.text, table_path, error));
    json_error_t json_error;
    *result = json_load_file(path_join(directory, JOB_RESULT_FILE).text, 0, &json_error);
    if (*result == nullptr)
        return set_error(error, ERR_IO, "cannot read the job's result: %s", json_error.text);
    return STATUS_OK;
}

void job_directory_name_datasets(error_info_t *error, const json_t *datasets)
{
    constexpr int MAX_NAME_BYTES = 120; /* leaves space for the rest of the message */
    for (size_t i = 0; i < json_array_size(datasets); i++) {
        const json_t *dataset = json_array_get(datasets, i);
        const char *id = row_get_text(dataset, "id"), *name = row_get_text(dataset, "name");
        for (size_t offset = 0; offset < strlen(error->message);) {
            const char *match = strstr(error->message + offset, id);
            if (match == nullptr)
                break;
            int prefix_length = (int)(match - error->message);
            error_info_set(error, error->field, "%.*s%.*s%s", prefix_length, error->message,
                           MAX_NAME_BYTES, name, match + strlen(id));
            offset = (size_t)prefix_length + strnlen(name, MAX_NAME_BYTES);
        }
    }
}
