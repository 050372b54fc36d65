#include "service/uploads.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "service/child.h"
#include "spec/document.h"
#include "store/datasets.h"

static constexpr int MIN_PARSERS = 4;
/* An upload of unknown length is checked against the quota again after this much. */
static constexpr int QUOTA_STEP_BYTES = 64 << 20;

/* Real genotypes deflate by at most a few hundred times, and a bomb by a thousand. */
static constexpr int MAX_EXPANSION = 500;
static constexpr int ALWAYS_DECOMPRESSED_BYTES = 256 << 20;

static constexpr int PARSER_MIN_MEMORY_BYTES = 1 << 30;
static constexpr int PARSER_MAX_THREADS = 8;
static constexpr int PARSER_MIN_SECONDS = 60;
static constexpr int PARSER_SLOWEST_BYTES_PER_SECOND = 50000;

struct upload {
    uploads_t *uploads;
    upload_t *next;
    user_t owner;
    uint64_t size_bytes;
    uint64_t admitted_bytes;       /* what it may grow to before the limits are checked again */
    path_t directory, raw, packed; /* a killed parser leaves temporary files in `directory` */
    FILE *file;
    bool has_lines;
};

void uploads_init(uploads_t *self, store_t *store, const config_t *config)
{
    *self = (uploads_t){.store = store, .config = config, .lock = PTHREAD_MUTEX_INITIALIZER};
    slots_init(&self->parsers, max_size(parallel_count_cores(), MIN_PARSERS));
}

/* With the lock held: refuses `bytes` more for the user, or says how many are `remaining_bytes` to
 * them. */
static status_t check_quota(uploads_t *self, const char *user, uint64_t bytes,
                            uint64_t *remaining_bytes, error_info_t *error)
{
    uint64_t used = 0, limit = self->config->max_disk_bytes;
    TRY(users_get_stored_bytes(self->store, user, &used, error));
    for (const upload_t *upload = self->first; upload != nullptr; upload = upload->next)
        used += strcmp(upload->owner.name, user) == 0 ? upload->admitted_bytes : 0;
    if (used >= limit || bytes > limit - used)
        return set_error(error, ERR_LIMIT,
                         "this would pass your disk limit of %s (max_disk_per_user), of which you "
                         "use %s: delete datasets or jobs that you no longer need",
                         config_format_size(limit).text, config_format_size(used).text);
    *remaining_bytes = limit - used;
    return STATUS_OK;
}

status_t uploads_check_quota(uploads_t *self, const char *user, uint64_t bytes, error_info_t *error)
{
    pthread_mutex_lock(&self->lock);
    status_t status = check_quota(self, user, bytes, &(uint64_t){}, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* Lets the upload take `bytes` in all, and up to `extra_bytes` more if the user has that to spare.
 */
static status_t reserve_quota(upload_t *self, uint64_t bytes, uint64_t extra_bytes,
                              error_info_t *error)
{
    uploads_t *uploads = self->uploads;
    uint64_t remaining_bytes = 0;
    pthread_mutex_lock(&uploads->lock);
    self->admitted_bytes = 0;
    status_t status = check_quota(uploads, self->owner.name, bytes, &remaining_bytes, error);
    if (status == STATUS_OK)
        self->admitted_bytes = bytes + min_size(extra_bytes, (remaining_bytes - bytes) / 2);
    pthread_mutex_unlock(&uploads->lock);
    return status;
}

static status_t check_size(const upload_t *self, uint64_t bytes, error_info_t *error)
{
    uint64_t limit = self->uploads->config->max_upload_bytes;
    if (bytes <= limit)
        return STATUS_OK;
    return set_error(
        error, ERR_LIMIT,
        "the upload is larger than the limit of %s (max_upload): compress it, or upload "
        "one file a chromosome",
        config_format_size(limit).text);
}

status_t upload_begin(upload_t **out, uploads_t *uploads, const user_t *owner,
                      uint64_t declared_bytes, error_info_t *error)
{
    upload_t *self = *out = malloc(sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    *self = (upload_t){
        .uploads = uploads, .owner = *owner, .directory = store_make_scratch_path(uploads->store)};
    self->raw = path_join(self->directory.text, "raw");
    self->packed = path_join(self->directory.text, "packed");
    pthread_mutex_lock(&uploads->lock);
    self->next = uploads->first;
    uploads->first = self;
    pthread_mutex_unlock(&uploads->lock);

    TRY(check_size(self, declared_bytes, error));
    TRY(reserve_quota(self, declared_bytes, 0, error));
    TRY(store_check_free_space(uploads->store, declared_bytes, error));
    TRY(files_make_directory(self->directory.text, error));
    self->file = fopen(self->raw.text, "wxe");
    return self->file == nullptr ? files_set_error("store", "the upload", error) : STATUS_OK;
}

status_t upload_write(upload_t *self, const void *data, size_t size, error_info_t *error)
{
    self->size_bytes += size;
    TRY(check_size(self, self->size_bytes, error));
    if (self->size_bytes > self->admitted_bytes)
        TRY(reserve_quota(self, self->size_bytes, QUOTA_STEP_BYTES, error));
    self->has_lines = self->has_lines || memchr(data, '\n', size) != nullptr;
    return fwrite(data, 1, size, self->file) == size
               ? STATUS_OK
               : files_set_error("store", "the upload", error);
}

static status_t interpret_parser_outcome(const child_outcome_t *outcome, const char *output,
                                         const char *name, json_t **summary, error_info_t *error)
{
    json_t *document = json_loads(output, 0, nullptr);
    if (outcome->exit_code == 0 && document != nullptr) {
        *summary = document;
        return STATUS_OK;
    }
    status_t status = document != nullptr ? document_read_error(document, error) : ERR_INPUT;
    if (status == ERR_MEMORY || outcome->signal == SIGXCPU || outcome->signal == SIGKILL)
        status = set_error(error, ERR_LIMIT,
                           "%s takes more memory or time to read than the service allows "
                           "(max_job_memory): upload one file a chromosome, or fewer samples",
                           name);
    else if (status == ERR_LIMIT)
        error_info_set(error, "", "%s. If the file is genuine, upload it as BCF, or in parts",
                       error->message);
    else if (document == nullptr)
        error_info_set(error, "",
                       "the parser failed on %s, which is probably damaged: check it with bcftools "
                       "view, and upload it again",
                       name);
    json_decref(document);
    return status;
}

static status_t run_parser(const upload_t *self, const char *name, stop_condition_t stop,
                           json_t **summary, error_info_t *error)
{
    uploads_t *uploads = self->uploads;
    const config_t *config = uploads->config;
    char maximum[24], threads[24];
    snprintf(threads, sizeof threads, "%zu", min_size(parallel_count_cores(), PARSER_MAX_THREADS));
    snprintf(
        maximum, sizeof maximum, "%" PRIu64,
        (uint64_t)min_size(config->max_decompressed_bytes,
                           max_size(ALWAYS_DECOMPRESSED_BYTES, MAX_EXPANSION * self->size_bytes)));
    child_command_t command = {
        .program = CHILD_SELF,
        .argv = (const char *[]){"escapement", "pack", self->raw.text, self->packed.text, "--label",
                                 name, "--max-bytes", maximum, "--threads", threads, nullptr},
        .memory_bytes = max_size(config->max_job_memory_bytes, PARSER_MIN_MEMORY_BYTES),
        .cpu_seconds = PARSER_MIN_SECONDS + self->size_bytes / PARSER_SLOWEST_BYTES_PER_SECOND,
        .nice = (int)config->worker_nice,
    };
    child_outcome_t outcome;
    char *output = nullptr;
    slot_t slot = {.user = &self->owner};
    TRY(slots_acquire(&uploads->parsers, &slot, stop, error));
    status_t status = child_run(&command, stop, &output, &outcome, error);
    slots_release(&uploads->parsers, &slot);
    if (status == STATUS_OK && stop_condition_is_set(stop))
        status = set_error(error, ERR_CANCELLED, "the upload was interrupted: send it again");
    if (status == STATUS_OK)
        status = interpret_parser_outcome(&outcome, output, name, summary, error);
    free(output);
    return status;
}

static status_t store_dataset(upload_t *self, new_dataset_t *dataset, const json_t *summary,
                              error_info_t *error)
{
    struct stat packed;
    if (stat(self->packed.text, &packed) != 0)
        return files_set_error("find", self->packed.text, error);
    dataset->stored_bytes = (uint64_t)packed.st_size;
    files_remove(self->raw.text);
    TRY(reserve_quota(self, dataset->stored_bytes, 0, error));
    return datasets_add(self->uploads->store, dataset, self->packed.text, summary, error);
}

status_t upload_finish(upload_t *self, const char *name, stop_condition_t stop, store_id_t *id,
                       error_info_t *error)
{
    if (self->size_bytes == 0)
        return set_error(error, ERR_INPUT,
                         "the upload is empty: send the file as the body, as curl -T FILE does");
    if (fflush(self->file) != 0)
        return files_set_error("store", "the upload", error);
    *id = store_new_id();
    new_dataset_t dataset = {*id, self->owner.name, name, .size_bytes = self->size_bytes};
    json_t *summary = nullptr;
    TRY(run_parser(self, name, stop, &summary, error));
    status_t status = store_dataset(self, &dataset, summary, error);
    json_decref(summary);
    return status;
}

void upload_free(upload_t *self)
{
    if (self == nullptr)
        return;
    pthread_mutex_lock(&self->uploads->lock);
    upload_t **link = &self->uploads->first;
    while (*link != self)
        link = &(*link)->next;
    *link = self->next;
    pthread_mutex_unlock(&self->uploads->lock);
    if (self->file != nullptr)
        fclose(self->file);
    files_remove(self->directory.text);
    free(self);
}

bool upload_has_lines(const upload_t *self)
{
    return self->has_lines;
}
