/* The types of option that contain one value. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spec/document.h"
#include "spec/options.h"

static constexpr int MAX_STRING_BYTES = 4096;

static status_t return_value(json_t **parsed, json_t *value, error_info_t *error)
{
    *parsed = value;
    return value == nullptr ? set_memory_error(error) : STATUS_OK;
}

static status_t parse_string(const option_t *option, const json_t *value, json_t **parsed,
                             error_info_t *error)
{
    if (json_is_integer(value)) /* chromosome 22, or sample 101 */
        return return_value(
            parsed, json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value)), error);
    if (!json_is_string(value))
        return reject_option(error, option->name, "expected a string");
    const char *blanks = " \t\r\n";
    const char *text = json_string_value(value) + strspn(json_string_value(value), blanks);
    size_t length = strlen(text);
    while (length > 0 && strchr(blanks, text[length - 1]) != nullptr)
        length--;
    if (length == 0)
        return reject_option(error, option->name, "a name is empty");
    if (length > MAX_STRING_BYTES)
        return reject_option(error, option->name, "a string is longer than the limit of %d bytes",
                             MAX_STRING_BYTES);
    return return_value(parsed, json_stringn(text, length), error);
}

static status_t read_number(const option_t *option, const json_t *value, double *number,
                            error_info_t *error)
{
    if (json_is_number(value)) {
        *number = json_number_value(value);
        return STATUS_OK;
    }
    if (!json_is_string(value))
        return reject_option(error, option->name, "expected a number");
    const char *text = json_string_value(value);
    char *end = nullptr;
    *number = strtod(text, &end);
    if (end != text && text[strspn(text, "0123456789+-.eE \t\r\n")] == '\0' &&
        end[strspn(end, " \t\r\n")] == '\0')
        return STATUS_OK;
    return reject_option(error, option->name,
                         "\"%.60s\" is not a plain number: write it like 2500, 0.5 or 1.25e-8, "
                         "with no commas or units. %s",
                         text, option->help);
}

static status_t read_in_range(const option_t *option, const json_t *value, double *number,
                              error_info_t *error)
{
    TRY(read_number(option, value, number, error));
    if (*number >= option->min && *number <= option->max)
        return STATUS_OK;
    bool has_missing_sign = option->max < 1e-3 && *number > 1e3;
    return reject_option(error, option->name, "%.10g is outside the range %.10g to %.10g%s. %s",
                         *number, option->min, option->max,
                         has_missing_sign ? " (has the exponent lost its minus sign?)" : "",
                         option->help);
}

static status_t parse_number(const option_t *option, const json_t *value, json_t **parsed,
                             error_info_t *error)
{
    double number = 0;
    TRY(read_in_range(option, value, &number, error));
    return return_value(parsed, json_real(number), error);
}

static status_t parse_integer(const option_t *option, const json_t *value, json_t **parsed,
                              error_info_t *error)
{
    double number = 0;
    TRY(read_in_range(option, value, &number, error));
    if (number != floor(number))
        return reject_option(error, option->name, "%.10g is not a whole number", number);
    return return_value(parsed, json_integer((json_int_t)number), error);
}

/* The position of the value among `words`, ignoring case; that of their closing nullptr if none. */
static status_t match_word(const option_t *option, const json_t *value, const char *const *words,
                           size_t *index, error_info_t *error)
{
    json_t *typed = nullptr;
    TRY(parse_string(option, value, &typed, error));
    for (*index = 0; words[*index] != nullptr; ++*index)
        if (strcasecmp(words[*index], json_string_value(typed)) == 0)
            break;
    json_decref(typed);
    return STATUS_OK;
}

static status_t parse_flag(const option_t *option, const json_t *value, json_t **parsed,
                           error_info_t *error)
{
    static const char *const words[] = {"false", "true", "no", "yes",  "off",
                                        "on",    "0",    "1",  nullptr};
    size_t index = json_is_true(value);
    if (!json_is_boolean(value) &&
        (match_word(option, value, words, &index, error) != STATUS_OK || words[index] == nullptr))
        return reject_option(error, option->name, "expected true or false");
    return return_value(parsed, json_boolean(index % 2), error);
}

static status_t parse_choice(const option_t *option, const json_t *value, json_t **parsed,
                             error_info_t *error)
{
    size_t index = 0;
    if (match_word(option, value, option->choices, &index, error) == STATUS_OK &&
        option->choices[index] != nullptr)
        return return_value(parsed, json_string(option->choices[index]), error);
    char choices[160];
    option_format_placeholder(option, choices, sizeof choices);
    if (json_is_string(value))
        return reject_option(error, option->name, "\"%.60s\" is not one of %s",
                             json_string_value(value), choices);
    return reject_option(error, option->name, "expected one of %s", choices);
}

static json_t *describe_string(const option_t *option)
{
    (void)option;
    return json_pack("{ss si}", "type", "string", "minLength", 1);
}

static json_t *describe_number(const option_t *option)
{
    return json_pack("{ss sf sf}", "type", "number", "minimum", option->min, "maximum",
                     option->max);
}

static json_t *describe_integer(const option_t *option)
{
    return json_pack("{ss sI sI}", "type", "integer", "minimum", (json_int_t)option->min, "maximum",
                     (json_int_t)option->max);
}

static json_t *describe_flag(const option_t *option)
{
    (void)option;
    return json_pack("{ss}", "type", "boolean");
}

static json_t *describe_choice(const option_t *option)
{
    json_t *choices = json_array();
    for (const char *const *choice = option->choices; *choice != nullptr; choice++)
        document_append(&choices, json_string(*choice));
    return json_pack("{ss so}", "type", "string", "enum", choices);
}

const option_type_t option_string = {parse_string, describe_string, "TEXT", false};
const option_type_t option_number = {parse_number, describe_number, "X", false};
const option_type_t option_integer = {parse_integer, describe_integer, "N", false};
const option_type_t option_flag = {parse_flag, describe_flag, "true|false", false};
const option_type_t option_choice = {parse_choice, describe_choice, nullptr, false};
