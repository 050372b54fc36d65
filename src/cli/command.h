/* A subcommand, and its arguments. */
#pragma once

#include <jansson.h>

#include "base/status.h"
#include "spec/kinds.h"

/* A flag that is not an option of the job. */
typedef struct {
    const char *name;        /* with underscores, as the options have */
    char letter;             /* or 0 */
    const char *placeholder; /* nullptr if it takes no value; in brackets if that is optional */
    const char *help;
} flag_t;

/* The placeholder of a value that may itself start with "--". */
#define PLACEHOLDER_FLAGS "FLAGS"

typedef struct command command_t;

typedef struct {
    const command_t *command;
    json_t *operands; /* array of strings */
    json_t *request;  /* the job's options, as typed */
    json_t *flags;    /* the command's own */
} arguments_t;

struct command {
    const char *name;
    const char *summary;
    const char *details;  /* further lines of help, or nullptr */
    const char *operands; /* as the usage shows them; with "...", any number past the first */
    size_t operand_count;
    const flag_t *const *flags; /* ends with nullptr */
    unsigned uses;              /* the options that it takes: FOR_..., or 0 */
    status_t (*run)(const arguments_t *arguments, error_info_t *error);

    /* Replaces `flags`, if they are built at run time. */
    const flag_t *const *(*list_flags)(void);
};

static inline const flag_t *const *command_get_flags(const command_t *command)
{
    return command->list_flags != nullptr ? command->list_flags() : command->flags;
}

enum { EXIT_OK, EXIT_FAULT, EXIT_BAD_INPUT };

static inline int command_get_exit_status(status_t failure)
{
    return failure == ERR_INPUT || failure == ERR_LIMIT ? EXIT_BAD_INPUT : EXIT_FAULT;
}

#define FLAGS(...) ((const flag_t *const[]){__VA_ARGS__, nullptr})

extern const flag_t flag_help, flag_output, flag_format;

static constexpr int JOB_COMMAND_MAX_FLAGS = 16;

/* The subcommand of a job kind. `command` points into `flags`, so the struct cannot be moved. */
typedef struct {
    command_t command;
    const flag_t *flags[JOB_COMMAND_MAX_FLAGS];
} job_command_t;

void job_command_init(job_command_t *self, job_kind_index_t index);

extern const command_t inspect_command, schema_command; /* describe.c */
extern const command_t export_command, rescale_command; /* export.c */
extern const command_t compare_command;                 /* compare.c */
extern const command_t pack_command, run_command;       /* worker.c */
extern const command_t serve_command;                   /* serve.c */
extern const command_t users_command;                   /* users.c */
extern const command_t backup_command, verify_command;  /* backup.c */

/* argv[0] is the subcommand. arguments_free() is safe afterwards, whatever the result. */
status_t arguments_parse(arguments_t *self, const command_t *command, int argc, char **argv,
                         error_info_t *error);
void arguments_free(arguments_t *self);

const char *arguments_operand(const arguments_t *self, size_t index);

/* nullptr if the flag was not given; "" if it was, and takes no value. */
const char *arguments_flag(const arguments_t *self, const char *name);

/* Parses a flag as the job option `like` is parsed. `value` is a new reference, or nullptr if the
 * flag was not given. */
status_t arguments_parse_flag(const arguments_t *self, const flag_t *flag, const char *like,
                              json_t **value, error_info_t *error);

static constexpr int FLAG_SIZE = 64;

/* Writes "--snake-case" for "snake_case", and returns `out`. */
char *flag_spelling(const char *name, char out[FLAG_SIZE]);

/* A flag's help, followed by its default unless that is nullptr. */
void help_format_text(char *out, size_t size, const char *help, const char *default_value);

void help_command(const command_t *command);
