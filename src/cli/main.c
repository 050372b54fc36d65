#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "blas.h"
#include "command.h"
#include "resource_limits.h"

static const command_t *const other_commands[] = {
    &inspect_command, &export_command, &rescale_command, &compare_command,
    &pack_command,    &run_command,    &schema_command,  &serve_command,
    &users_command,   &backup_command, &verify_command,
};

static constexpr size_t COMMAND_COUNT = JOB_KIND_COUNT + COUNT_OF(other_commands);

/* The job kinds come first; their commands are built in `storage`. */
static const command_t *get_command(size_t index, job_command_t *storage)
{
    if (index >= JOB_KIND_COUNT)
        return other_commands[index - JOB_KIND_COUNT];
    job_command_init(storage, (job_kind_index_t)index);
    return &storage->command;
}

static void print_overview(FILE *out)
{
    fputs("Escapement infers a population's history from its genotypes.\n\n"
          "usage: escapement COMMAND [arguments]\n"
          "       escapement fit cohort.vcf.gz --mutation-rate 1.25e-8 -o result.json\n\n",
          out);
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        job_command_t storage;
        const command_t *command = get_command(i, &storage);
        fprintf(out, "  %-11s%s\n", command->name, command->summary);
    }
    fputs("\n`escapement COMMAND --help` lists a command's flags.\n", out);
}

/* A message that starts with the name of an option gets the spelling of its flag, unless
 * the options came as JSON. */
static int print_error(const command_t *command, status_t status, const error_info_t *error)
{
    size_t length = strlen(error->field);
    char flag[FLAG_SIZE] = "";
    bool named = command != &run_command && length > 0 &&
                 strncmp(error->message, error->field, length) == 0 &&
                 error->message[length] == ':' && strcmp(error->field, "datasets") != 0;
    fprintf(stderr, "escapement: %s%s\n", named ? flag_spelling(error->field, flag) : "",
            error->message + (named ? length : 0));
    return command_get_exit_status(status);
}

static int invoke_command(const command_t *command, int argc, char **argv)
{
    arguments_t arguments;
    error_info_t error;
    status_t status = arguments_parse(&arguments, command, argc, argv, &error);
    if (status == STATUS_OK && arguments_flag(&arguments, "help") != nullptr)
        help_command(command);
    else if (status == STATUS_OK)
        status = command->run(&arguments, &error);
    arguments_free(&arguments);
    if (status == STATUS_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = set_error(&error, ERR_IO, "cannot write the output: %s", strerror(errno));
    return status == STATUS_OK ? EXIT_OK : print_error(command, status, &error);
}

static bool is_any(const char *word, const char *plain, const char *long_flag, const char *letter)
{
    return strcmp(word, plain) == 0 || strcmp(word, long_flag) == 0 || strcmp(word, letter) == 0;
}

int main(int argc, char **argv)
{
    blas_start();
    resource_limits_init();
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    if (is_any(argv[1], "version", "--version", "-V")) {
        puts("escapement " ESCAPEMENT_VERSION);
        return EXIT_OK;
    }
    if (is_any(argv[1], "help", "--help", "-h")) {
        if (argc == 2) {
            print_overview(stdout);
            return EXIT_OK;
        }
        argv[1] = argv[2];
        argv[2] = "--help";
    }
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        job_command_t storage;
        const command_t *command = get_command(i, &storage);
        if (strcmp(argv[1], command->name) == 0)
            return invoke_command(command, argc - 1, argv + 1);
    }
    error_info_t error;
    return print_error(
        nullptr,
        set_error(&error, ERR_INPUT, "%s is not a command; see `escapement --help`", argv[1]),
        &error);
}
