#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "command.h"
#include "spec/document.h"
#include "spec/options.h"

static constexpr int MAX_FLAGS = 128;
static constexpr int FIRST_LONG = 256;

const flag_t flag_help = {"help", 'h', nullptr, "Show this help."};
const flag_t flag_output = {"output", 'o', "FILE", "Write here, and not to standard output."};
const flag_t flag_format = {"format", 'f', "FORMAT",
                            "One of the formats below. By default it follows the extension of "
                            "--output, or else is json."};

/* What getopt_long needs. Entry i is returned as FIRST_LONG + i. */
typedef struct {
    size_t count;
    struct option entry[MAX_FLAGS + 1];
    char spelling[MAX_FLAGS][FLAG_SIZE];
    const flag_t *flag[MAX_FLAGS]; /* one of these two is nullptr */
    const option_t *option[MAX_FLAGS];
    char letters[2 * MAX_FLAGS];
} syntax_t;

char *flag_spelling(const char *name, char out[FLAG_SIZE])
{
    snprintf(out, FLAG_SIZE, "--%s", name);
    for (char *underscore = out; (underscore = strchr(underscore, '_')) != nullptr;)
        *underscore = '-';
    return out;
}

static void add_entry(syntax_t *self, const char *name, int has_value)
{
    size_t i = self->count++;
    self->entry[i] = (struct option){flag_spelling(name, self->spelling[i]) + 2, has_value, nullptr,
                                     FIRST_LONG + (int)i};
}

static void add_flag(syntax_t *self, const flag_t *flag)
{
    self->flag[self->count] = flag;
    add_entry(self, flag->name,
              flag->placeholder == nullptr  ? no_argument
              : flag->placeholder[0] == '[' ? optional_argument
                                            : required_argument);
    if (flag->letter != 0)
        sprintf(strchr(self->letters, '\0'), flag->placeholder != nullptr ? "%c:" : "%c",
                flag->letter);
}

/* A command that takes options accepts them all, so that the job can say which do not apply. */
static void build_syntax(syntax_t *self, const command_t *command)
{
    *self = (syntax_t){.letters = "-:"}; /* operands in order, and no messages from getopt */
    add_flag(self, &flag_help);
    for (const flag_t *const *flag = command_get_flags(command); *flag != nullptr; flag++)
        add_flag(self, *flag);
    for (const option_group_t *group = option_groups; command->uses && group->title; group++)
        for (const option_t *option = group->options; option->name != nullptr; option++)
            if (option_is_flag(option)) {
                self->option[self->count] = option;
                add_entry(self, option->name,
                          option->type == &option_flag ? optional_argument : required_argument);
            }
}

static status_t reject_unknown(const command_t *command, const char *word, error_info_t *error)
{
    char typed[FLAG_SIZE], spelling[FLAG_SIZE];
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
    const option_t *nearest =
        command->uses ? option_find_nearest(typed + strspn(typed, "-")) : nullptr;
    if (nearest != nullptr && option_is_flag(nearest))
        return set_error(error, ERR_INPUT, "%s: there is no such flag; did you mean %s? %s", typed,
                         flag_spelling(nearest->name, spelling), nearest->help);
    return set_error(error, ERR_INPUT, "%s: there is no such flag; see `escapement %s --help`",
                     typed, command->name);
}

static status_t store(json_t *object, const char *name, const char *value, bool several,
                      error_info_t *error)
{
    const char *before = json_string_value(json_object_get(object, name));
    if (before != nullptr && !several && strcmp(before, value) != 0)
        return reject_option(error, name, "is given twice, as %s and as %s", before, value);
    return document_set(object, name,
                        before != nullptr && several ? json_sprintf("%s,%s", before, value)
                                                     : json_string(value),
                        error);
}

/* The value of "--screen false", or "true" for "--screen" alone. */
static const char *truth_value(const option_t *option, char **argv)
{
    json_t *word = json_string(argv[optind]), *truth = nullptr;
    error_info_t error;
    bool follows =
        word != nullptr && option->type->parse(option, word, &truth, &error) == STATUS_OK;
    json_decref(word);
    json_decref(truth);
    return follows ? argv[optind++] : "true";
}

static status_t take_flag(arguments_t *self, const syntax_t *syntax, int code, char **argv,
                          error_info_t *error)
{
    size_t i = code >= FIRST_LONG ? (size_t)(code - FIRST_LONG) : 0;
    while (code < FIRST_LONG && syntax->flag[i]->letter != code)
        i++;
    const option_t *option = syntax->option[i];
    const char *name = option != nullptr ? option->name : syntax->flag[i]->name;
    /* An unset shell variable must not pass for a choice of everything. */
    bool takes_flags = option == nullptr && optarg != nullptr &&
                       strcmp(syntax->flag[i]->placeholder, PLACEHOLDER_FLAGS) == 0;
    if (optarg != nullptr && (optarg[0] == '\0' || (!takes_flags && strncmp(optarg, "--", 2) == 0)))
        return reject_option(error, name, "needs a value");
    if (option == nullptr)
        return store(self->flags, name, optarg != nullptr ? optarg : "", false, error);
    return store(self->request, name, optarg != nullptr ? optarg : truth_value(option, argv),
                 option->type->several, error);
}

static status_t check_text(int argc, char **argv, error_info_t *error)
{
    for (int i = 1; i < argc; i++) {
        json_t *text = json_string(argv[i]);
        bool valid = text != nullptr;
        json_decref(text);
        if (!valid)
            return set_error(error, ERR_INPUT, "the argument %s is not UTF-8", argv[i]);
    }
    return STATUS_OK;
}

static status_t check_operands(const arguments_t *self, error_info_t *error)
{
    const command_t *command = self->command;
    size_t count = json_array_size(self->operands);
    if (count == command->operand_count || arguments_flag(self, "help") != nullptr ||
        (count > command->operand_count && strstr(command->operands, "...") != nullptr))
        return STATUS_OK;
    return set_error(error, ERR_INPUT,
                     "usage: escapement %s %s [flags]; see `escapement %s --help`", command->name,
                     command->operands, command->name);
}

status_t arguments_parse(arguments_t *self, const command_t *command, int argc, char **argv,
                         error_info_t *error)
{
    *self = (arguments_t){command, json_array(), json_object(), json_object()};
    TRY(check_text(argc, argv, error));
    syntax_t syntax;
    build_syntax(&syntax, command);
    for (int code = 0, word = 1;
         (code = getopt_long(argc, argv, syntax.letters, syntax.entry, nullptr)) != -1;
         word = optind) {
        if (code == '?')
            return reject_unknown(command, argv[word], error);
        if (code == ':')
            return set_error(error, ERR_INPUT, "%s: needs a value", argv[word]);
        if (code == 1)
            document_append(&self->operands, json_string(optarg));
        else
            TRY(take_flag(self, &syntax, code, argv, error));
    }
    for (; optind < argc; optind++) /* those after "--" */
        document_append(&self->operands, json_string(argv[optind]));
    return self->operands == nullptr ? set_memory_error(error) : check_operands(self, error);
}

void arguments_free(arguments_t *self)
{
    json_decref(self->operands);
    json_decref(self->request);
    json_decref(self->flags);
}

const char *arguments_operand(const arguments_t *self, size_t index)
{
    return json_string_value(json_array_get(self->operands, index));
}

const char *arguments_flag(const arguments_t *self, const char *name)
{
    return json_string_value(json_object_get(self->flags, name));
}

status_t arguments_parse_flag(const arguments_t *self, const flag_t *flag, const char *like,
                              json_t **value, error_info_t *error)
{
    option_t option = *option_find(like, nullptr);
    option.name = flag->name;
    const json_t *typed = json_object_get(self->flags, option.name);
    *value = nullptr;
    return typed == nullptr ? STATUS_OK : option.type->parse(&option, typed, value, error);
}
