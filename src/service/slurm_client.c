#include "service/slurm_client.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "service/clock.h"
#include "service/log.h"

static constexpr double MAX_COMMAND_S = 300; /* sbatch itself retries for about two minutes */

typedef struct {
    const char **items; /* ends with nullptr */
    size_t count, capacity;
    arena_t strings; /* `failed` also covers `items` */
} string_list_t;

static void append_string(string_list_t *list, const char *text)
{
    if (!array_reserve(&list->items, &list->capacity, list->count + 2)) {
        list->strings.failed = true;
        return;
    }
    list->items[list->count] = text;
    list->count += text != nullptr;
    list->items[list->count] = nullptr;
}

static void append_strings(string_list_t *list, const char *const *texts)
{
    for (; *texts != nullptr; texts++)
        append_string(list, *texts);
}

#define APPEND_STRINGS(list, ...) append_strings(list, (const char *[]){__VA_ARGS__, nullptr})

static void free_strings(string_list_t *list)
{
    free((void *)list->items);
    arena_free(&list->strings);
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static string_list_t split_options(const config_t *config)
{
    string_list_t options = {};
    char *text = arena_string(&options.strings,
                              config->slurm_options != nullptr ? config->slurm_options : "");
    for (const char *word; text != nullptr && (word = strtok_r(text, " \t", &text)) != nullptr;)
        append_string(&options, word);
    return options;
}

/* The value of --clusters or -M, which the other commands need to find the job; or nullptr. */
static const char *find_clusters(const string_list_t *options)
{
    const char *clusters = nullptr;
    for (size_t i = 0; i < options->count; i++) {
        const char *word = options->items[i];
        if (strcmp(word, "-M") == 0 || strcmp(word, "--clusters") == 0 ||
            strcmp(word, "--cluster") == 0)
            clusters = options->items[i + 1];
        else if (has_prefix(word, "--clusters=") || has_prefix(word, "--cluster="))
            clusters = strchr(word, '=') + 1;
        else if (has_prefix(word, "-M"))
            clusters = word + strlen("-M");
    }
    return clusters;
}

/* Without the variables that act as options: they could filter squeue's list, make scancel prompt,
 * or make sbatch wait or submit an array. */
static string_list_t filter_environment(void)
{
    static const char *const prefixes[] = {"SBATCH_", "SQUEUE_", "SCANCEL_",
                                           "SLURM_CPUS_PER_TASK=", "SLURM_MEM_PER_"};
    string_list_t environment = {};
    append_string(&environment, nullptr);
    for (char **variable = environ; *variable != nullptr; variable++) {
        bool is_option = false;
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            is_option |= has_prefix(*variable, prefixes[i]);
        if (!is_option)
            append_string(&environment, *variable);
    }
    return environment;
}

typedef struct {
    stop_condition_t stop;
    double deadline_s;
} command_limit_t;

static bool is_limit_reached(const void *context)
{
    const command_limit_t *limit = context;
    return stop_condition_is_set(limit->stop) || clock_get_seconds() > limit->deadline_s;
}

/* Frees `argv` and `options`. The caller frees `output`, whatever the result. */
static status_t run_command(const slurm_job_t *self, string_list_t *argv, string_list_t *options,
                            char **output, error_info_t *error)
{
    string_list_t environment = filter_environment();
    command_limit_t limit = {self->stop,
                             clock_get_seconds() +
                                 fmin(MAX_COMMAND_S, (double)self->config->slurm_timeout_s)};
    child_outcome_t outcome = {};
    status_t status =
        argv->strings.failed || options->strings.failed || environment.strings.failed
            ? set_memory_error(error)
            : child_run(&(child_command_t){.argv = argv->items, .environment = environment.items},
                        (stop_condition_t){is_limit_reached, &limit}, output, &outcome, error);
    if (status == ERR_CANCELLED && !stop_condition_is_set(self->stop))
        status = set_error(error, ERR_IO, "%s timed out", argv->items[0]);
    if (status == STATUS_OK && outcome.exit_code != 0) {
        for (char *newline; (newline = strchr(outcome.errors, '\n')) != nullptr;)
            *newline = ' ';
        status = set_error(error, ERR_IO, "%s failed: %s", argv->items[0], outcome.errors);
    }
    free_strings(&environment);
    free_strings(options);
    free_strings(argv);
    return status;
}

/* Runs squeue or scancel, with the arguments that select the job. */
static status_t run_on_job(const slurm_job_t *self, const char *const *command, char **output,
                           error_info_t *error)
{
    string_list_t argv = {}, options = split_options(self->config);
    append_strings(&argv, command);
    APPEND_STRINGS(&argv, "--name", self->name);
    const char *clusters = find_clusters(&options);
    if (clusters != nullptr)
        APPEND_STRINGS(&argv, "--clusters", clusters);
    return run_command(self, &argv, &options, output, error);
}

slurm_job_t slurm_job_create(const config_t *config, const char *id, stop_condition_t stop)
{
    slurm_job_t job = {.config = config, .stop = stop};
    snprintf(job.name, sizeof job.name, SLURM_JOB_PREFIX "%s", id);
    job.directory = path_join(config->slurm_directory, job.name);
    return job;
}

/* The administrator's options follow the resources that we request, and so override them. sbatch
 * rejects --mem beside --mem-per-cpu or --mem-per-gpu. */
status_t slurm_job_submit(const slurm_job_t *self, uint64_t memory_bytes,
                          const char *const *arguments, error_info_t *error)
{
    string_list_t argv = {}, options = split_options(self->config);
    bool has_memory_option = false;
    for (size_t i = 0; i < options.count; i++)
        has_memory_option |= has_prefix(options.items[i], "--mem-per-");
    char memory[32];
    snprintf(memory, sizeof memory, "--mem=%" PRIu64 "M", memory_bytes >> 20);
    path_t script = path_join(self->directory.text, SLURM_SCRIPT_FILE);
    APPEND_STRINGS(&argv, "sbatch", "--no-requeue", has_memory_option ? nullptr : memory);
    for (size_t i = 0; i < options.count; i++)
        append_string(&argv, options.items[i]);
    APPEND_STRINGS(&argv, "--job-name", self->name, "--chdir", self->directory.text, "--output",
                   SLURM_LOG_FILE, script.text);
    append_strings(&argv, arguments);
    char *output = nullptr;
    status_t status = run_command(self, &argv, &options, &output, error);
    free(output);
    return status;
}

/* The output is searched for the name, because --clusters adds headings in spite of --noheader. */
status_t slurm_job_query(const slurm_job_t *self, bool *is_listed, error_info_t *error)
{
    char *output = nullptr;
    status_t status = run_on_job(
        self, (const char *[]){"squeue", "--noheader", "--me", "--all", "--format=%j", nullptr},
        &output, error);
    *is_listed = status == STATUS_OK && output != nullptr && strstr(output, self->name) != nullptr;
    free(output);
    return status;
}

void slurm_job_release(const slurm_job_t *self)
{
    if (access(self->directory.text, F_OK) != 0)
        return;
    char *output = nullptr;
    error_info_t error;
    if (run_on_job(self, (const char *[]){"scancel", nullptr}, &output, &error) == STATUS_OK) {
        files_remove(self->directory.text);
    } else {
        log_line("cannot cancel %s until the next start: %s", self->name, error.message);
        files_empty_directory(self->directory.text);
    }
    free(output);
}

status_t slurm_find_program(const config_t *config, path_t *program, error_info_t *error)
{
    if (config->slurm_program != nullptr)
        *program = path_add_suffix(config->slurm_program, "");
    else if (realpath(CHILD_SELF, program->text) == nullptr)
        return set_error(error, ERR_IO, "this program's file is gone: restart the service");
    return STATUS_OK;
}
