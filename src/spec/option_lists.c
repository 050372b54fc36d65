/* The types of option that contain several values. As text, a list is "a,b", a map is "a=x,b=y",
 * and a map of lists is "A=a,b,B=c,d". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spec/document.h"
#include "spec/options.h"

static constexpr int MAX_ITEMS = 100000;

typedef status_t parser_t(const option_t *option, const json_t *value, json_t **parsed,
                          error_info_t *error);

/* Gives `built` to the caller if all went well, and releases it otherwise. */
static status_t finish_parsing(status_t status, json_t *built, json_t **parsed, error_info_t *error)
{
    if (status == STATUS_OK && built == nullptr)
        return set_memory_error(error);
    if (status == STATUS_OK)
        *parsed = built;
    else
        json_decref(built);
    return status;
}

/* The pieces of `text` between any of `separators`, without those that are blank. */
static json_t *split_text(const char *text, const char *separators)
{
    json_t *tokens = json_array();
    while (*text != '\0') {
        size_t length = strcspn(text, separators);
        if (strspn(text, " \t\r\n") < length)
            document_append(&tokens, json_stringn(text, length));
        text += length + (text[length] != '\0');
    }
    return tokens;
}

/* An array, the pieces of a string, or one other value alone; a new reference. */
static json_t *convert_to_list(const json_t *value)
{
    if (json_is_string(value))
        return split_text(json_string_value(value), ",\n");
    return json_pack(json_is_array(value) ? "O" : "[O]", value);
}

static status_t parse_each(const option_t *option, const json_t *value, parser_t *parse,
                           json_t **parsed, error_info_t *error)
{
    json_t *items = convert_to_list(value), *list = json_array();
    size_t count = json_array_size(items),
           maximum = option->max_items ? option->max_items : MAX_ITEMS;
    status_t status = STATUS_OK;
    if (count == 0 || count > maximum)
        status = reject_option(error, option->name,
                               "the list has %zu items, and must have 1 to %zu", count, maximum);
    for (size_t i = 0; i < count && status == STATUS_OK; i++) {
        json_t *item = nullptr;
        status = parse(option, json_array_get(items, i), &item, error);
        if (status == STATUS_OK)
            document_append(&list, item);
    }
    json_decref(items);
    return finish_parsing(status, list, parsed, error);
}

static status_t parse_names(const option_t *option, const json_t *value, json_t **parsed,
                            error_info_t *error)
{
    json_t *all = nullptr;
    TRY(parse_each(option, value, option_string.parse, &all, error));
    json_t *seen = json_object(), *distinct = json_array();
    status_t status = STATUS_OK;
    for (size_t i = 0; i < json_array_size(all) && status == STATUS_OK; i++) {
        json_t *name = json_array_get(all, i);
        if (json_object_get(seen, json_string_value(name)) == nullptr)
            document_append(&distinct, json_incref(name));
        status = document_set(seen, json_string_value(name), json_true(), error);
    }
    json_decref(seen);
    json_decref(all);
    return finish_parsing(status, distinct, parsed, error);
}

/* Order is demanded, not restored, since that is what catches "1,000,10,000". */
static status_t parse_times(const option_t *option, const json_t *value, json_t **parsed,
                            error_info_t *error)
{
    json_t *times = nullptr;
    TRY(parse_each(option, value, option_number.parse, &times, error));
    status_t status = STATUS_OK;
    for (size_t i = 1; i < json_array_size(times) && status == STATUS_OK; i++) {
        double before = json_real_value(json_array_get(times, i - 1));
        double after = json_real_value(json_array_get(times, i));
        if (after <= before)
            status = reject_option(error, option->name,
                                   "%g follows %g: list the times youngest first, with commas "
                                   "only between them",
                                   after, before);
    }
    return finish_parsing(status, times, parsed, error);
}

/* A string is kept whole, since positions may have commas of their own. */
static status_t parse_region(const option_t *option, const json_t *value, json_t **parsed,
                             error_info_t *error)
{
    if (json_is_string(value))
        return finish_parsing(STATUS_OK, json_deep_copy(value), parsed, error);
    json_t *regions = nullptr;
    TRY(parse_names(option, value, &regions, error));
    char *text = nullptr;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    for (size_t i = 0; out != nullptr && i < json_array_size(regions); i++)
        fprintf(out, "%s%s", i > 0 ? "," : "", json_string_value(json_array_get(regions, i)));
    json_t *joined = out != nullptr && fclose(out) == 0 ? json_string(text) : nullptr;
    free(text);
    json_decref(regions);
    return finish_parsing(STATUS_OK, joined, parsed, error);
}

/* Adds one token of "A=a,b,B=c" to `map`, in which `list` is that of the latest name. */
static status_t add_token(const option_t *option, const char *token, json_t *map, json_t **list,
                          error_info_t *error)
{
    const char *equals = strchr(token, '=');
    if (equals != nullptr) {
        const char *name = token + strspn(token, " \t");
        size_t length = (size_t)(equals - name);
        while (length > 0 && name[length - 1] == ' ')
            length--;
        if (json_object_getn(map, name, length) != nullptr)
            return reject_option(error, option->name, "%.*s is given twice", (int)length, name);
        *list = json_array();
        if (json_object_setn_new(map, name, length, *list) != 0)
            return set_memory_error(error);
        token = equals + 1;
    }
    if (*list == nullptr)
        return reject_option(error, option->name, "expected %s", option->type->placeholder);
    return json_array_append_new(*list, json_string(token)) ? set_memory_error(error) : STATUS_OK;
}

/* An object, or the names in a string each with an array of what follows it. */
static status_t convert_to_map(const option_t *option, const json_t *value, json_t **map,
                               error_info_t *error)
{
    if (json_is_object(value))
        return finish_parsing(STATUS_OK, json_incref((json_t *)value), map, error);
    if (!json_is_string(value))
        return reject_option(error, option->name, "expected an object, or the text %s",
                             option->type->placeholder);
    json_t *tokens = split_text(json_string_value(value), ",;\n"), *built = json_object(),
           *list = nullptr;
    status_t status = STATUS_OK;
    for (size_t i = 0; i < json_array_size(tokens) && status == STATUS_OK; i++)
        status =
            add_token(option, json_string_value(json_array_get(tokens, i)), built, &list, error);
    json_decref(tokens);
    return finish_parsing(status, built, map, error);
}

static status_t parse_members(const option_t *option, const json_t *value, parser_t *parse,
                              json_t **parsed, error_info_t *error)
{
    json_t *map = nullptr, *member = nullptr;
    TRY(convert_to_map(option, value, &map, error));
    json_t *built = json_object();
    status_t status = STATUS_OK;
    const char *name = nullptr;
    json_object_foreach (map, name, member) {
        json_t *item = nullptr;
        if (parse != parse_names && json_array_size(member) == 1)
            member = json_array_get(member, 0);
        status = *name == '\0' ? reject_option(error, option->name, "a name is empty")
                               : parse(option, member, &item, error);
        if (status == STATUS_OK)
            status = document_set(built, name, item, error);
        if (status != STATUS_OK)
            break;
    }
    json_decref(map);
    return finish_parsing(status, built, parsed, error);
}

static status_t parse_sample_names(const option_t *option, const json_t *value, json_t **parsed,
                                   error_info_t *error)
{
    return parse_members(option, value, option_string.parse, parsed, error);
}

static status_t parse_sample_rates(const option_t *option, const json_t *value, json_t **parsed,
                                   error_info_t *error)
{
    if (json_is_object(value) || (json_is_string(value) && strchr(json_string_value(value), '=')))
        return parse_members(option, value, option_number.parse, parsed, error);
    json_t *rate = nullptr;
    TRY(option_number.parse(option, value, &rate, error));
    return finish_parsing(STATUS_OK, json_pack("{so}", "*", rate), parsed, error);
}

static status_t check_groups(const option_t *option, json_t *groups, json_t *seen,
                             error_info_t *error)
{
    if (option->type == &option_two_groups && json_object_size(groups) != 2)
        return reject_option(error, option->name, "expected two named lists, as in %s, and got %zu",
                             option->type->placeholder, json_object_size(groups));
    const char *name = nullptr;
    json_t *samples = nullptr;
    json_object_foreach (groups, name, samples) {
        for (size_t i = 0; i < json_array_size(samples); i++) {
            const char *sample = json_string_value(json_array_get(samples, i));
            if (json_object_get(seen, sample) != nullptr)
                return reject_option(error, option->name, "%s is in two lists", sample);
            TRY(document_set(seen, sample, json_true(), error));
        }
    }
    return STATUS_OK;
}

static status_t parse_groups(const option_t *option, const json_t *value, json_t **parsed,
                             error_info_t *error)
{
    json_t *groups = nullptr;
    TRY(parse_members(option, value, parse_names, &groups, error));
    json_t *seen = json_object();
    status_t status = check_groups(option, groups, seen, error);
    json_decref(seen);
    return finish_parsing(status, groups, parsed, error);
}

static status_t parse_pair(const option_t *option, const json_t *value, json_t **parsed,
                           error_info_t *error)
{
    json_t *ends = json_is_string(value) ? split_text(json_string_value(value), ":")
                                         : json_incref((json_t *)value);
    status_t status = json_array_size(ends) == 2
                          ? parse_each(option, ends, option_string.parse, parsed, error)
                          : reject_option(error, option->name,
                                          "each pair is two haplotypes, as in s0.0:s1.1 or "
                                          "[\"s0.0\", \"s1.1\"]");
    json_decref(ends);
    return status;
}

static status_t parse_pairs(const option_t *option, const json_t *value, json_t **parsed,
                            error_info_t *error)
{
    if (json_is_string(value) && strpbrk(json_string_value(value), ":,.") == nullptr)
        return option_choice.parse(option, value, parsed, error);
    return parse_each(option, value, parse_pair, parsed, error);
}

static json_t *describe_list(json_t *item)
{
    return json_pack("{ss so si}", "type", "array", "items", item, "minItems", 1);
}

static json_t *describe_map(json_t *member)
{
    return json_pack("{ss so}", "type", "object", "additionalProperties", member);
}

static json_t *describe_names(const option_t *option)
{
    return describe_list(option_string.schema(option));
}

static json_t *describe_times(const option_t *option)
{
    return json_pack("{ss so si sI}", "type", "array", "items", option_number.schema(option),
                     "minItems", 1, "maxItems", (json_int_t)option->max_items);
}

static json_t *describe_region(const option_t *option)
{
    return option_string.schema(option);
}

static json_t *describe_sample_names(const option_t *option)
{
    return describe_map(option_string.schema(option));
}

static json_t *describe_sample_rates(const option_t *option)
{
    return describe_map(option_number.schema(option));
}

static json_t *describe_sample_groups(const option_t *option)
{
    return describe_map(describe_names(option));
}

static json_t *describe_two_groups(const option_t *option)
{
    return json_pack("{ss so si si}", "type", "object", "additionalProperties",
                     describe_names(option), "minProperties", 2, "maxProperties", 2);
}

static json_t *describe_pairs(const option_t *option)
{
    json_t *pair = json_pack("{ss so si si}", "type", "array", "items",
                             option_string.schema(option), "minItems", 2, "maxItems", 2);
    return json_pack("{s[oo]}", "anyOf", option_choice.schema(option), describe_list(pair));
}

const option_type_t option_names = {parse_names, describe_names, "NAME,...", true};
const option_type_t option_times = {parse_times, describe_times, "T1,T2,...", true};
const option_type_t option_region = {parse_region, describe_region, "REGION", true};
const option_type_t option_sample_names = {parse_sample_names, describe_sample_names,
                                           "SAMPLE=FILE,...", true};
const option_type_t option_sample_rates = {parse_sample_rates, describe_sample_rates,
                                           "X|SAMPLE=X,...", true};
const option_type_t option_sample_groups = {parse_groups, describe_sample_groups, "A=s0,s1,B=s2,s3",
                                            true};
const option_type_t option_two_groups = {parse_groups, describe_two_groups, "A=s0,s1,B=s2,s3",
                                         true};
const option_type_t option_pairs = {parse_pairs, describe_pairs, "A:B,...", true};
