/* pack and run: commands that other programs start, and that answer in JSON, failures included. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/parallel.h"
#include "formats/read.h"
#include "job/job.h"
#include "job/kind.h"
#include "output.h"
#include "resource_limits.h"
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"
#include "stages/inspect.h"

static const flag_t flag_label = {"label", 0, "TEXT", "What messages call the file."};
static const flag_t flag_max_bytes = {"max_bytes", 0, "N", "Refuse more than this, decompressed."};
static const flag_t flag_threads = {"threads", 0, "N", "The most threads to use."};
static const flag_t flag_table = {"packed_table", 0, "FILE", "Keep the job's table, packed, here."};
static const flag_t flag_events = {"events", 0, "FILE",
                                   "Append the events here, and not to standard output."};
static const flag_t flag_max_memory = {"max_memory", 0, "N",
                                       "Fail on allocating more than N bytes."};
static const flag_t flag_max_seconds = {"max_seconds", 0, "N",
                                        "Fail after N seconds of wall time."};
static const flag_t flag_pause = {"pause", 0, nullptr,
                                  "After checking the request, print its estimated cost, and wait "
                                  "for the end of standard input."};

/* Leaves `value` alone if the flag was not given. */
static status_t read_count(const arguments_t *arguments, const flag_t *flag, double max,
                           size_t *value, error_info_t *error)
{
    const option_t option = {.name = flag->name, .help = flag->help, .min = 0, .max = max};
    const json_t *typed = json_object_get(arguments->flags, flag->name);
    json_t *count = nullptr;
    if (typed == nullptr)
        return STATUS_OK;
    TRY(option_integer.parse(&option, typed, &count, error));
    *value = (size_t)json_integer_value(count);
    json_decref(count);
    return STATUS_OK;
}

static void write_event(void *stream, const char *type, json_t *members)
{
    json_t *event = json_pack("{ss}", "type", type);
    if (members == nullptr || json_object_update(event, members) == 0) {
        json_dumpf(event, stream, JSON_COMPACT | JSON_REAL_PRECISION(DOCUMENT_DIGITS));
        fputc('\n', stream);
        fflush(stream);
    }
    json_decref(event);
}

static void write_error(FILE *stream, status_t status, const error_info_t *error)
{
    json_t *problem = document_from_error(status, error);
    write_event(stream, "problem", problem);
    json_decref(problem);
}

static status_t pack_file(const arguments_t *arguments, json_t **summary, error_info_t *error)
{
    size_t max_bytes = 0, threads = 1;
    TRY(read_count(arguments, &flag_max_bytes, 0x1p62, &max_bytes, error));
    TRY(read_count(arguments, &flag_threads, PARALLEL_MAX_THREADS, &threads, error));
    dataset_options_t options = {
        .label = arguments_flag(arguments, "label"), .max_bytes = max_bytes, .threads = threads};
    dataset_t *dataset = nullptr;
    json_t *inputs = json_pack("[s]", arguments_operand(arguments, 0));
    output_t output;
    status_t status = output_open_file(&output, arguments_operand(arguments, 1), inputs, error);
    if (status == STATUS_OK)
        status = dataset_read(&dataset, arguments_operand(arguments, 0), &options, error);
    if (status == STATUS_OK)
        status = inspect_dataset(dataset, summary, error);
    if (status == STATUS_OK)
        status = dataset_write(dataset, output.temporary, error);
    dataset_free(dataset);
    json_decref(inputs);
    return output_close(&output, status, error);
}

static status_t run_pack(const arguments_t *arguments, error_info_t *error)
{
    resource_limits_set(0, 0, STDOUT_FILENO);
    json_t *summary = nullptr;
    status_t status = pack_file(arguments, &summary, error);
    if (status == STATUS_OK)
        document_write(summary, stdout);
    else
        write_error(stdout, status, error);
    json_decref(summary);
    return status;
}

/* A result stands for the spec within it, so that a run can be repeated. */
static status_t load_spec(json_t **spec, const char *path, error_info_t *error)
{
    json_t *document = nullptr;
    TRY(document_load(&document, path, error));
    const json_t *inner = json_object_get(document, "spec");
    status_t status = spec_parse(spec, inner != nullptr ? inner : document, error);
    json_decref(document);
    return status;
}

static void pause_after_checks(void *events, const job_cost_t *cost)
{
    json_t *members =
        json_pack("{sI sI sf}", "memory_bytes", (json_int_t)cost->memory_bytes, "table_bytes",
                  (json_int_t)cost->table_bytes, "cpu_seconds", cost->cpu_seconds);
    write_event(events, "checked", members);
    json_decref(members);
    while (getchar() != EOF)
        continue;
    resource_limits_restart_timer();
}

static status_t apply_limits(const arguments_t *arguments, FILE *events, error_info_t *error)
{
    size_t max_memory_bytes = 0, max_seconds = 0;
    TRY(read_count(arguments, &flag_max_memory, 0x1p62, &max_memory_bytes, error));
    TRY(read_count(arguments, &flag_max_seconds, INT32_MAX, &max_seconds, error));
    resource_limits_set(max_memory_bytes, (unsigned)max_seconds, fileno(events));
    return STATUS_OK;
}

static status_t run_spec(const arguments_t *arguments, FILE *events, error_info_t *error)
{
    job_host_t host = {.context = events, .event = write_event, .threads = parallel_count_cores()};
    const char *table_path = arguments_flag(arguments, flag_table.name);
    const char *path = arguments_flag(arguments, "output");
    if (path == nullptr)
        return set_error(error, ERR_INPUT, "--output is required: the events take standard output");
    json_t *spec = nullptr, *result = nullptr;
    TRY(read_count(arguments, &flag_threads, PARALLEL_MAX_THREADS, &host.threads, error));
    if (arguments_flag(arguments, flag_pause.name) != nullptr)
        host.on_checked = pause_after_checks;
    TRY(apply_limits(arguments, events, error));
    TRY(load_spec(&spec, arguments_operand(arguments, 0), error));

    json_t *inputs = spec_list_files(spec);
    document_append(&inputs, json_string(arguments_operand(arguments, 0)));
    output_t output = {}, table = {};
    status_t status =
        inputs == nullptr ? set_memory_error(error) : output_open(&output, path, inputs, error);
    if (status == STATUS_OK && table_path != nullptr &&
        (job_get_spec_kind(spec)->outputs & OUTPUT_TABLE)) {
        status = output_open_file(&table, table_path, inputs, error);
        host.table_path = table.temporary;
    }
    if (status == STATUS_OK)
        status = job_run(spec, &host, &result, error);
    if (status == STATUS_OK)
        document_write(result, output.stream);
    json_decref(result);
    json_decref(inputs);
    json_decref(spec);
    return output_close(&output, output_close(&table, status, error), error);
}

static status_t run_request(const arguments_t *arguments, error_info_t *error)
{
    const char *path = arguments_flag(arguments, "events");
    FILE *events = path != nullptr ? fopen(path, "ae") : stdout;
    if (events == nullptr)
        return set_error(error, ERR_INPUT, "cannot write %s: %s", path, strerror(errno));
    status_t status = run_spec(arguments, events, error);
    if (status == STATUS_OK)
        write_event(events, "done", nullptr);
    else
        write_error(events, status, error);
    if (path != nullptr)
        fclose(events);
    return status;
}

const command_t pack_command = {
    .name = "pack",
    .summary = "Parse a file once, into a form that every command reads at once",
    .operands = "FILE PACKED",
    .operand_count = 2,
    .flags = FLAGS(&flag_label, &flag_max_bytes, &flag_threads),
    .run = run_pack,
};

const command_t run_command = {
    .name = "run",
    .summary = "Run the job in a JSON request or an old result, with events as JSON lines",
    .operands = "REQUEST",
    .operand_count = 1,
    .flags = FLAGS(&flag_output, &flag_table, &flag_events, &flag_threads, &flag_max_memory,
                   &flag_max_seconds, &flag_pause),
    .run = run_request,
};
