#include "spec/document.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

json_t *document_from_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *document_from_numbers(const double *value, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        document_append(&array, document_from_number(value[i]));
    return array;
}

json_t *document_from_text(const char *text)
{
    json_t *string = json_string(text);
    char *copy = string == nullptr ? strdup(text) : nullptr;
    if (copy != nullptr) {
        text_sanitise(copy);
        string = json_string(copy);
        free(copy);
    }
    return string;
}

status_t document_set(json_t *object, const char *key, json_t *value, error_info_t *error)
{
    if (json_object_set_new(object, key, value) != 0)
        return set_error(error, ERR_MEMORY, "out of memory while writing \"%s\"", key);
    return STATUS_OK;
}

void document_append(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = nullptr;
    }
}

bool document_read_numbers(const json_t *array, double *value, size_t count)
{
    if (!json_is_array(array) || json_array_size(array) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(array, i);
        if (!json_is_number(item))
            return false;
        value[i] = json_number_value(item);
    }
    return true;
}

static const char *const status_names[] = {
    [ERR_INPUT] = "input",   [ERR_LIMIT] = "limit", [ERR_CANCELLED] = "cancelled",
    [ERR_MEMORY] = "memory", [ERR_IO] = "io",       [ERR_INTERNAL] = "internal"};

json_t *document_from_error(status_t status, const error_info_t *error)
{
    return json_pack("{ss ss ss}", "status", status_names[status], "field", error->field, "message",
                     error->message);
}

status_t document_read_error(const json_t *problem, error_info_t *error)
{
    const char *name = "", *field = "", *message = "the failure gave no reason";
    json_unpack((json_t *)problem, "{s?s s?s s?s}", "status", &name, "field", &field, "message",
                &message);
    status_t status = ERR_INPUT;
    while (status < ERR_INTERNAL && strcmp(status_names[status], name) != 0)
        status++;
    return set_field_error(error, status, field, "%s", message);
}

double document_get_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *document_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != nullptr ? text : "";
}

status_t document_open_input(FILE **in, const char *path, error_info_t *error)
{
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return set_error(error, ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
    *in = fdopen(descriptor, "r");
    if (*in != nullptr)
        return STATUS_OK;
    close(descriptor);
    return set_memory_error(error);
}

status_t document_read(json_t **document, FILE *in, const char *path, error_info_t *error)
{
    json_error_t json_error;
    *document = json_loadf(in, JSON_REJECT_DUPLICATES, &json_error);
    if (*document == nullptr)
        return set_error(error, ERR_INPUT, "%s, line %d: not JSON: %s", path, json_error.line,
                         json_error.text);
    return STATUS_OK;
}

status_t document_load(json_t **document, const char *path, error_info_t *error)
{
    FILE *in = nullptr;
    TRY(document_open_input(&in, path, error));
    status_t status = document_read(document, in, path, error);
    fclose(in);
    return status;
}

static bool is_nested(const json_t *value)
{
    return json_array_size(value) > 0 || json_object_size(value) > 0;
}

/* A row of an array, such as a step of the trace, keeps to one line unless it contains more. */
static bool fits_one_line(const json_t *value, bool is_row)
{
    const char *key = nullptr;
    json_t *member = nullptr;
    json_object_foreach ((json_t *)value, key, member)
        if (!is_row || is_nested(member))
            return false;
    return !is_nested(json_array_get(value, 0));
}

static void write_value(const json_t *value, bool is_row, int indent, FILE *out)
{
    if (fits_one_line(value, is_row)) {
        json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(DOCUMENT_DIGITS));
        return;
    }
    const char *brackets = json_is_array(value) ? "[]" : "{}", *key = nullptr;
    char before = brackets[0];
    for (size_t i = 0; i < json_array_size(value); i++, before = ',') {
        fprintf(out, "%c\n%*s", before, indent + 2, "");
        write_value(json_array_get(value, i), true, indent + 2, out);
    }
    json_t *member = nullptr;
    json_object_foreach ((json_t *)value, key, member) {
        json_t *name = json_string(key);
        fprintf(out, "%c\n%*s", before, indent + 2, "");
        json_dumpf(name, out, JSON_ENCODE_ANY);
        json_decref(name);
        fputs(": ", out);
        write_value(member, false, indent + 2, out);
        before = ',';
    }
    fprintf(out, "\n%*s%c", indent, "", brackets[1]);
}

void document_write(const json_t *document, FILE *out)
{
    write_value(document, false, 0, out);
    fputc('\n', out);
}
