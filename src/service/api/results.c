/* What a job that succeeded gives: its document, exports and table. */
#include <math.h>
#include <string.h>

#include "export/export.h"
#include "export/roh.h"
#include "service/api.h"
#include "service/log.h"
#include "service/names.h"
#include "spec/document.h"
#include "stages/history.h"
#include "store/checksums.h"
#include "store/results.h"
#include "table/stream.h"

static constexpr int MAX_EXPORTED_JOBS = 100;

static status_t require_success(request_t *request)
{
    TRY(api_wait_for_job(request));
    const char *state = row_get_text(request->item, "state");
    if (strcmp(state, "succeeded") == 0)
        return request_acquire_reader_slot(request);
    if (!jobs_has_ended(request->item))
        return reject(request, MHD_HTTP_CONFLICT,
                      "the job is still %s: add ?wait=600 to wait for it", state);
    const char *cause = row_get_text(json_object_get(request->item, "error"), "detail");
    return reject(request, MHD_HTTP_CONFLICT, "the job has no result: %s",
                  cause != nullptr ? cause : "it was cancelled");
}

/* At the scale that the query asks for. The caller releases it, whatever the result. */
static status_t load_job_result(request_t *request, const json_t *job, json_t **result)
{
    TRY(results_get(&request->service->store, row_get_text(job, "id"), result, &request->error));
    if (row_get_flag(job, "has_custom_name")) /* it may have been renamed since it ran */
        TRY(document_set(json_object_get(*result, "spec"), "name",
                         json_string(row_get_text(job, "name")), &request->error));
    const char *rate = request_get_query(request, "mutation_rate");
    const char *years = request_get_query(request, "generation_time");
    return rate == nullptr && years == nullptr
               ? STATUS_OK
               : result_rescale(*result, rate, years, &request->error);
}

static status_t load_result(request_t *request, json_t **result)
{
    TRY(require_success(request));
    return load_job_result(request, request->item, result);
}

static status_t set_download_name(request_t *request, const char *extension)
{
    if (strcmp(extension, ".json") == 0)
        return STATUS_OK;
    if (strcmp(extension, ".trees") != 0)
        return names_set_download(request, request_get_query(request, "region"), extension);
    const char *contig = request_get_query(request, "contig");
    const char *draw = request_get_query(request, "draw");
    item_name_t qualifier;
    snprintf(qualifier.text, sizeof qualifier.text, "%.100s %s%.10s",
             contig != nullptr ? contig : "", draw != nullptr ? "draw" : "consensus",
             draw != nullptr ? draw : "");
    return names_set_download(request, qualifier.text, extension);
}

/* Adds the curves of a job that the caller may read. */
static status_t add_other_job(request_t *request, const char *id, curve_set_t *set)
{
    json_t *job = nullptr, *result = nullptr;
    error_info_t *error = &request->error;
    status_t status =
        catalogue_get(&request->service->store, &jobs_catalogue, &request->caller, id, &job, error);
    if (status == STATUS_OK && strcmp(row_get_text(job, "state"), "succeeded") != 0)
        status = set_error(error, ERR_INPUT, "job %s has no result", id);
    if (status == STATUS_OK)
        status = load_job_result(request, job, &result);
    if (status == STATUS_OK)
        status = curve_set_add_result(set, result, row_get_text(job, "name"),
                                      request_get_query(request, "population"), error);
    json_decref(result);
    json_decref(job);
    return status == ERR_INPUT ? set_field_error(error, status, "with", "with: %s", error->message)
                               : status;
}

/* This job's curves, then those of the jobs that `with` lists. */
static status_t build_curve_set(request_t *request, const json_t *result, curve_set_t *set)
{
    const char *ids = request_get_query(request, "with");
    TRY(curve_set_add_result(set, result,
                             ids != nullptr ? row_get_text(request->item, "name") : nullptr,
                             request_get_query(request, "population"), &request->error));
    for (; ids != nullptr && *ids != '\0'; ids += *ids == ',') {
        if (set->source_count == MAX_EXPORTED_JOBS)
            return reject_field(request, MHD_HTTP_BAD_REQUEST, "with",
                                "an export may have at most %d jobs", MAX_EXPORTED_JOBS);
        char id[64];
        size_t length = strcspn(ids, ",");
        snprintf(id, sizeof id, "%.*s", (int)length, ids);
        TRY(add_other_job(request, id, set));
        ids += length;
    }
    return STATUS_OK;
}

static status_t print_result(request_t *request, const void *format, FILE *out)
{
    json_t *result = nullptr;
    curve_set_t set = {};
    status_t status = load_result(request, &result);
    bool is_whole = request_get_query(request, "with") == nullptr &&
                    request_get_query(request, "population") == nullptr;
    if (status == STATUS_OK)
        status = is_whole ? export_write(format, result, out, &request->error)
                          : build_curve_set(request, result, &set);
    if (status == STATUS_OK && !is_whole)
        status = export_write_set(format, &set, out, &request->error);
    curve_set_free(&set);
    json_decref(result);
    return status;
}

status_t api_get_result(request_t *request)
{
    const export_format_t *format = export_formats;
    const char *name = request_get_query(request, "format");
    if (name != nullptr)
        TRY(export_find(&format, name, &request->error));
    TRY(reply_printed(request, format->media_type, print_result, format));
    return set_download_name(request, format->extension);
}

status_t api_list_formats(request_t *request)
{
    json_t *items = json_array();
    for (const export_format_t *format = export_formats; format->name != nullptr; format++)
        document_append(&items, json_pack("{ss ss ss ss}", "name", format->name, "media_type",
                                          format->media_type, "extension", format->extension,
                                          "description", format->description));
    return reply_json(request, MHD_HTTP_OK, json_pack("{so}", "items", items));
}

status_t api_compare_sizes(request_t *request)
{
    double from_gen = NAN, to_gen = NAN;
    TRY(request_get_number(request, "from", 0, INFINITY, &from_gen));
    TRY(request_get_number(request, "to", 0, INFINITY, &to_gen));
    if (isnan(from_gen) || isnan(to_gen))
        return reject(request, MHD_HTTP_BAD_REQUEST,
                      "give two times in generations ago, as in ?from=5000&to=500");
    json_t *result = nullptr, *comparison = nullptr;
    status_t status = load_result(request, &result);
    if (status == STATUS_OK)
        status = history_compare(&comparison, json_object_get(result, "history"), from_gen, to_gen,
                                 &request->error);
    json_decref(result);
    return status == STATUS_OK ? reply_json(request, MHD_HTTP_OK, comparison) : status;
}

static ssize_t read_table(void *stream, uint64_t position, char *buffer, size_t size)
{
    (void)position;
    size_t length = 0;
    error_info_t error;
    if (table_stream_read(stream, buffer, size, &length, &error) == STATUS_OK)
        return length > 0 ? (ssize_t)length : MHD_CONTENT_READER_END_OF_STREAM;
    log_line("a table download failed: %s", error.message);
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

static void free_table(void *stream)
{
    table_stream_free(stream);
}

static status_t print_runs(request_t *request, const void *format, FILE *out)
{
    json_t *result = nullptr;
    status_t status = load_result(request, &result);
    if (status == STATUS_OK)
        status = export_roh(format, result, out, &request->error);
    json_decref(result);
    return status;
}

/* A roh job's table comes from its result. */
static status_t reply_runs(request_t *request)
{
    const char *format = request_get_query(request, "format");
    bool as_bed = format != nullptr && strcmp(format, "bed") == 0;
    if (format != nullptr && !as_bed && strcmp(format, "tsv") != 0)
        return reject(request, MHD_HTTP_BAD_REQUEST,
                      "the format of a roh job's table is tsv or bed, got \"%.60s\"", format);
    static const char *const filters[] = {"region", "haplotypes", "bins"};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (request_get_query(request, filters[i]) != nullptr)
            return reject(request, MHD_HTTP_BAD_REQUEST, "a roh job's table takes no %s",
                          filters[i]);
    TRY(reply_printed(request, "text/tab-separated-values; charset=utf-8", print_runs,
                      as_bed ? "bed" : "runs"));
    return set_download_name(request, as_bed ? ".bed" : ".runs.tsv");
}

/* table_stream_free() is safe afterwards, whatever the result. */
static status_t open_table(request_t *request, table_query_t query, table_stream_t **stream)
{
    store_t *store = &request->service->store;
    checksums_t checksums;
    status_t status = checksums_get_table(store, request->id, &checksums, &request->error);
    query.checksums = checksums.crc != nullptr ? &checksums : nullptr;
    if (status == STATUS_OK)
        status = table_stream_open(stream, store_get_path(store, STORE_TABLES, request->id).text,
                                   &query, &request->error);
    checksums_free(&checksums);
    return status;
}

static status_t reply_table(request_t *request, table_query_t query)
{
    table_stream_t *stream = nullptr;
    status_t status = open_table(request, query, &stream);
    if (status != STATUS_OK) {
        table_stream_free(stream);
        return status;
    }
    connections_set_reply_bytes(request->service->connections, request->client,
                                table_stream_get_buffered_bytes(stream));
    const char *extension = table_stream_extension(stream);
    TRY(reply_stream(request, table_stream_media_type(stream), read_table, free_table, stream));
    return set_download_name(request, extension);
}

status_t api_get_table(request_t *request)
{
    TRY(require_success(request));
    if (strcmp(row_get_text(request->item, "kind"), "roh") == 0)
        return reply_runs(request);
    if (!row_get_flag(request->item, "has_table"))
        return reject(request, MHD_HTTP_NOT_FOUND,
                      "a fit has no table along the genome; for its curve as a table, "
                      "use /result?format=tsv");
    table_query_t query = {.format = request_get_query(request, "format"),
                           .region = request_get_query(request, "region"),
                           .haplotypes = request_get_query(request, "haplotypes"),
                           .bins = request_get_query(request, "bins")};
    return reply_table(request, query);
}

static status_t reply_trees(request_t *request, const char *format, const char *position)
{
    TRY(require_success(request));
    const char *kind = row_get_text(request->item, "kind");
    if (strcmp(kind, "arg") != 0)
        return reject(request, MHD_HTTP_NOT_FOUND,
                      "only an arg job has trees, and this job's kind is %s", kind);
    return reply_table(request, (table_query_t){.format = format,
                                                .contig = request_get_query(request, "contig"),
                                                .draw = request_get_query(request, "draw"),
                                                .position = position});
}

status_t api_get_tree_sequence(request_t *request)
{
    return reply_trees(request, "trees", nullptr);
}

status_t api_get_local_tree(request_t *request)
{
    return reply_trees(request, "tree", request_get_query(request, "position"));
}
