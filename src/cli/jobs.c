/* One subcommand for each job kind: a job run locally, on files. */
#include <unistd.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "export/roh.h"
#include "job/job.h"
#include "job/kind.h"
#include "output.h"
#include "progress.h"
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"
#include "table/stream.h"
#include "tree_outputs.h"

static const flag_t flag_quiet = {"quiet", 'q', nullptr, "Show no progress, findings or chart."};

/* Each writes one view of the job's table. */
static const struct {
    flag_t flag;
    const char *format;
    job_output_t output; /* what a kind must write to have this flag */
} views[] = {
    {{"table", 0, "FILE", "Write the table along the genome here, as TSV."}, "tsv", OUTPUT_TABLE},
    {{"summary", 0, "FILE", "Write the summary over pairs, by window, as TSV."},
     "summary",
     OUTPUT_WINDOW_SUMMARY},
    {{"bedgraph", 0, "FILE", "Write the summary's mean ln TMRCA as bedGraph."},
     "bedgraph",
     OUTPUT_WINDOW_SUMMARY},
    {{"bedgraph_young", 0, "FILE", "Write its share of young pairs as bedGraph."},
     "bedgraph-young",
     OUTPUT_WINDOW_SUMMARY},
    {{"table", 0, "FILE", "Write the runs and their ages here, as TSV."}, "runs", OUTPUT_RUNS},
    {{"bed", 0, "FILE", "Write the runs here, as BED."}, "bed", OUTPUT_RUNS},
};

typedef struct {
    const export_format_t *format;
    output_t result, view[COUNT_OF(views)];
    output_t packed; /* the table as the job writes it, if any view is requested */
    tree_outputs_t trees;
} outputs_t;

static status_t open_outputs(outputs_t *self, const job_kind_t *kind, const arguments_t *arguments,
                             const json_t *inputs, error_info_t *error)
{
    TRY(output_format(&self->format, arguments, error));
    TRY(output_open(&self->result, arguments_flag(arguments, "output"), inputs, error));
    size_t to_stdout = self->result.stream == stdout;
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        const char *path = arguments_flag(arguments, views[i].flag.name);
        if (path == nullptr || !(kind->outputs & views[i].output))
            continue;
        TRY(output_open(&self->view[i], path, inputs, error));
        if (self->view[i].stream == stdout && to_stdout++ > 0)
            return reject_option(error, views[i].flag.name,
                                 "only one thing can go to standard output; give the result a file "
                                 "with -o");
        if (self->packed.stream == nullptr && views[i].output != OUTPUT_RUNS)
            TRY(output_open_scratch(&self->packed, &self->view[i], error));
    }
    return tree_outputs_open(&self->trees, arguments, inputs, &self->packed, error);
}

static status_t write_outputs(outputs_t *self, const json_t *result, error_info_t *error)
{
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (self->view[i].stream != nullptr && views[i].output == OUTPUT_RUNS)
            TRY(export_roh(views[i].format, result, self->view[i].stream, error));
        else if (self->view[i].stream != nullptr)
            TRY(table_export(self->packed.temporary, &(table_query_t){.format = views[i].format},
                             self->view[i].stream, error));
    TRY(tree_outputs_write(&self->trees, self->packed.temporary, error));
    return export_write(self->format, result, self->result.stream, error);
}

static status_t close_outputs(outputs_t *self, status_t status, error_info_t *error)
{
    status = output_close(&self->packed, status, error);
    status = tree_outputs_close(&self->trees, status, error);
    for (size_t i = 0; i < COUNT_OF(views); i++)
        status = output_close(&self->view[i], status, error);
    return output_close(&self->result, status, error);
}

/* Findings go to a log as well as to a terminal, since most formats have no place for them. */
static status_t tell_user(const json_t *result, bool with_chart, error_info_t *error)
{
    const export_format_t *text = nullptr;
    TRY(export_find(&text, "text", error));
    if (with_chart)
        TRY(export_write(text, result, stderr, error));
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        fprintf(stderr, "note: %s\n",
                json_string_value(json_object_get(json_array_get(findings, i), "message")));
    return STATUS_OK;
}

static status_t run_and_write(const json_t *spec, outputs_t *outputs, bool quiet,
                              error_info_t *error)
{
    bool watched = !quiet && isatty(STDERR_FILENO);
    progress_t progress = {};
    job_host_t host = {
        .context = &progress,
        .event = watched ? progress_event : nullptr,
        .threads =
            spec_get(spec, "threads") ? spec_get_size(spec, "threads") : parallel_count_cores(),
        .table_path = outputs->packed.stream != nullptr ? outputs->packed.temporary : nullptr,
    };
    json_t *result = nullptr;
    status_t status = job_run(spec, &host, &result, error);
    progress_clear(&progress);
    if (status == STATUS_OK)
        status = write_outputs(outputs, result, error);
    if (status == STATUS_OK && !quiet)
        status = tell_user(result, watched && outputs->result.stream != stdout, error);
    if (status == STATUS_OK && !quiet && host.table_path == nullptr &&
        (job_get_spec_kind(spec)->outputs & OUTPUT_TABLE))
        fputs(job_get_spec_kind(spec)->outputs & OUTPUT_TREES
                  ? "note: The trees were not kept; --trees FILE writes them, and --table FILE the "
                    "allele ages.\n"
                  : "note: The table along the genome was not kept; --table FILE writes it.\n",
              stderr);
    json_decref(result);
    return status;
}

static status_t run_job(const arguments_t *arguments, error_info_t *error)
{
    json_t *spec = nullptr;
    TRY(document_set(arguments->request, "kind", json_string(arguments->command->name), error));
    TRY(document_set(arguments->request, "datasets", json_incref(arguments->operands), error));
    TRY(spec_parse(&spec, arguments->request, error));

    outputs_t outputs = {};
    json_t *inputs = spec_list_files(spec);
    status_t status = inputs == nullptr ? set_memory_error(error) : STATUS_OK;
    if (spec_get_flag(spec, "summary_only") && arguments_flag(arguments, "table") != nullptr)
        status =
            reject_option(error, "summary_only",
                          "keeps no rows for --table: drop one of the two, or write --summary");
    if (status == STATUS_OK)
        status = open_outputs(&outputs, job_get_spec_kind(spec), arguments, inputs, error);
    if (status == STATUS_OK)
        status =
            run_and_write(spec, &outputs, arguments_flag(arguments, "quiet") != nullptr, error);
    json_decref(inputs);
    json_decref(spec);
    return close_outputs(&outputs, status, error);
}

void job_command_init(job_command_t *self, job_kind_index_t index)
{
    const job_kind_t *kind = job_get_kind(index);
    *self = (job_command_t){.command = {.name = JOB_KIND_NAMES[index],
                                        .summary = kind->summary,
                                        .operands = "FILE...",
                                        .operand_count = 1,
                                        .flags = self->flags,
                                        .uses = 1U << index,
                                        .run = run_job}};
    size_t flag_count = 0;
    self->flags[flag_count++] = &flag_output;
    self->flags[flag_count++] = &flag_format;
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (kind->outputs & views[i].output)
            self->flags[flag_count++] = &views[i].flag;
    if (kind->outputs & OUTPUT_TREES) {
        self->flags[flag_count++] = &flag_trees;
        self->flags[flag_count++] = &flag_draw_trees;
    }
    self->flags[flag_count] = &flag_quiet;
}
