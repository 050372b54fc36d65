/* --help, from a command's flags and the table of options. */
#include <stdio.h>
#include <string.h>

#include "command.h"
#include "export/export.h"
#include "spec/options.h"

static constexpr int HELP_COLUMN = 30;
static constexpr int LINE_WIDTH = 100;

/* The term, then the text wrapped in a column of its own. */
static void print_entry(const char *term, const char *text)
{
    int column = printf("  %s", term);
    if (column > HELP_COLUMN - 2) {
        putchar('\n');
        column = 0;
    }
    while (*text != '\0') {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_flag(const flag_t *flag)
{
    char term[256], spelling[FLAG_SIZE], letter[] = {'-', flag->letter, ',', ' ', '\0'};
    snprintf(term, sizeof term, "%s%s %s", flag->letter != 0 ? letter : "",
             flag_spelling(flag->name, spelling),
             flag->placeholder != nullptr ? flag->placeholder : "");
    print_entry(term, flag->help);
}

void help_format_text(char *out, size_t size, const char *help, const char *default_value)
{
    snprintf(out, size, default_value != nullptr ? "%s Default: %s." : "%s", help, default_value);
}

static void print_option(const option_t *option)
{
    char placeholder[128], help[512];
    option_format_placeholder(option, placeholder, sizeof placeholder);
    help_format_text(help, sizeof help, option->help, option->preset);
    print_flag(&(flag_t){option->name, 0, placeholder, help});
}

void help_command(const command_t *command)
{
    printf("usage: escapement %s %s [flags]\n\n%s.\n", command->name, command->operands,
           command->summary);
    if (command->details != nullptr)
        printf("\n%s", command->details);
    for (const option_group_t *group = option_groups; group->title != nullptr; group++) {
        if (!(group->uses & command->uses))
            continue;
        printf("\n%s:\n", group->title);
        for (const option_t *option = group->options; option->name != nullptr; option++)
            if (option_is_flag(option))
                print_option(option);
    }
    puts("\nThis command:");
    bool has_formats = false;
    for (const flag_t *const *flag = command_get_flags(command); *flag != nullptr; flag++) {
        print_flag(*flag);
        has_formats |= *flag == &flag_format;
    }
    print_flag(&flag_help);
    if (has_formats)
        puts("\nFormats:");
    for (const export_format_t *format = export_formats; has_formats && format->name; format++) {
        char term[64];
        snprintf(term, sizeof term, "%-6s %s", format->name, format->extension);
        print_entry(term, format->description);
    }
}
