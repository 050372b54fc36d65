/* The settings file: `key = value` lines, with comments after # or ;. Section headers are ignored.
 */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service/config.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static char *trim_spaces(char *text)
{
    while (is_blank(*text))
        text++;
    char *end = text;
    for (char *c = text; *c != '\0'; c++)
        if (!is_blank(*c))
            end = c + 1;
    *end = '\0';
    return text;
}

/* A comment starts a line or follows a space, so a value may contain # and ;. */
static void remove_comment(char *line)
{
    char *c = line;
    while (*c != '\0' && !((*c == '#' || *c == ';') && (c == line || is_blank(c[-1]))))
        c++;
    *c = '\0';
}

static status_t parse_line(config_t *self, char *line, error_info_t *error)
{
    remove_comment(line);
    line = trim_spaces(line);
    if (line[0] == '\0' || fnmatch("\\[*\\]", line, 0) == 0)
        return STATUS_OK;
    char *separator = strpbrk(line, "=:");
    if (separator == nullptr)
        return set_error(error, ERR_INPUT, "expected KEY = VALUE");
    *separator = '\0';
    return config_set(self, trim_spaces(line), trim_spaces(separator + 1), error);
}

static status_t parse_text(config_t *self, char *text, const char *path, error_info_t *error)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (size_t line_number = 1; text != nullptr; line_number++) {
        const char *end = strpbrk(text, "\r\n");
        bool has_crlf = end != nullptr && strncmp(end, "\r\n", 2) == 0;
        char *line = strsep(&text, "\r\n");
        if (has_crlf)
            strsep(&text, "\n");
        status_t status = parse_line(self, line, error);
        if (status != STATUS_OK)
            return set_error(error, status, "%s, line %zu: %s", path, line_number, error->message);
    }
    return STATUS_OK;
}

status_t config_read(config_t *self, const char *path, error_info_t *error)
{
    FILE *file = fopen(path, "re");
    char *text = nullptr;
    ssize_t length = file == nullptr ? -1 : getdelim(&text, &(size_t){}, '\0', file);
    status_t status = STATUS_OK;
    if (file == nullptr || ferror(file))
        status = set_error(error, ERR_INPUT, "cannot read %s: %m", path);
    else if (length > 0 && text[length - 1] == '\0')
        status =
            set_error(error, ERR_INPUT, "%s has a NUL byte, as UTF-16 has: save it as UTF-8", path);
    else if (length > 0)
        status = parse_text(self, text, path, error);
    if (file != nullptr)
        fclose(file);
    free(text);
    return status;
}
