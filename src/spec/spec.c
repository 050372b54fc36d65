#include "spec/spec.h"

#include <assert.h>
#include <string.h>

#include "spec/document.h"
#include "spec/options.h"

static bool is_blank(const json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value)[strspn(json_string_value(value), " \t\r\n")] == '\0';
    if (json_is_array(value))
        return json_array_size(value) == 0;
    return json_is_object(value) ? json_object_size(value) == 0 : json_is_null(value);
}

static status_t reject_unknown(const char *name, error_info_t *error)
{
    const option_t *nearest = option_find_nearest(name);
    if (nearest == nullptr)
        return reject_option(error, name, "there is no such option");
    return reject_option(error, name, "there is no such option; did you mean %s? %s", nearest->name,
                         nearest->help);
}

/* A blank value means "not given", as from a form's empty field. The exception is a choice of
 * data that came out as an empty list, where going on with everything would be a silent error. */
static status_t read_request(json_t *spec, const json_t *request, error_info_t *error)
{
    if (!json_is_object(request))
        return set_error(error, ERR_INPUT, "a job's request is a JSON object of options");
    const char *name = nullptr;
    json_t *value = nullptr;
    json_object_foreach ((json_t *)request, name, value) {
        const option_t *option = option_find(name, nullptr);
        if (option == nullptr)
            return reject_unknown(name, error);
        if (is_blank(value) && !(option->input == INPUT_SAMPLES && json_is_array(value)))
            continue;
        json_t *parsed = nullptr;
        TRY(option->type->parse(option, value, &parsed, error));
        TRY(document_set(spec, name, parsed, error));
    }
    return STATUS_OK;
}

static status_t check_given(json_t *spec, unsigned use, const char *use_name, error_info_t *error)
{
    for (const option_group_t *group = option_groups; group->title != nullptr; group++)
        for (const option_t *option = group->options; option->name != nullptr; option++) {
            if (json_object_get(spec, option->name) == nullptr)
                continue;
            if (!(group->uses & use))
                return reject_option(error, option->name, "does not apply to %s", use_name);
            if (option->check != nullptr)
                TRY(option->check(spec, error));
        }
    if (spec_get(spec, "datasets") == nullptr)
        return reject_option(error, "datasets", "name at least one file of genotypes");
    if ((use & KINDS_REQUIRING_MUTATION_RATE) && !spec_get(spec, "fit") &&
        !(use == FOR_FIT && spec_has_recombination(spec)))
        return spec_require_mutation_rate(spec, error);
    return STATUS_OK;
}

/* Copies `given` to `spec` in the table's order, with defaults for the rest. */
static status_t fill_defaults(json_t *spec, const json_t *given, unsigned use, error_info_t *error)
{
    for (const option_group_t *group = option_groups; group->title != nullptr; group++)
        for (const option_t *option = group->options; option->name != nullptr; option++) {
            json_t *value = json_object_get(given, option->name);
            if (value != nullptr)
                TRY(document_set(spec, option->name, json_incref(value), error));
            else if (option->preset != nullptr && (group->uses & use))
                TRY(document_set(spec, option->name, option_parse_preset(option), error));
        }
    return STATUS_OK;
}

static status_t parse_request(json_t **spec, const json_t *request, bool inspecting,
                              error_info_t *error)
{
    json_t *given = json_object();
    *spec = json_object();
    status_t status = read_request(given, request, error);
    size_t kind = spec_get_choice(given, "kind");
    unsigned use = inspecting ? FOR_INSPECT : 1U << kind;
    const char *use_name = inspecting ? "inspect" : JOB_KIND_NAMES[kind];
    if (status == STATUS_OK)
        status = check_given(given, use, use_name, error);
    if (status == STATUS_OK)
        status = fill_defaults(*spec, given, use, error);
    json_decref(given);
    if (status != STATUS_OK) {
        json_decref(*spec);
        *spec = nullptr;
    }
    return status;
}

status_t spec_parse(json_t **spec, const json_t *request, error_info_t *error)
{
    return parse_request(spec, request, false, error);
}

status_t spec_parse_inspection(json_t **spec, const json_t *request, error_info_t *error)
{
    return parse_request(spec, request, true, error);
}

/* Appends the strings in `value`: itself, its items or its members. */
static void collect_strings(json_t **names, json_t *value)
{
    const char *key = nullptr;
    json_t *member = nullptr;
    if (json_is_string(value))
        document_append(names, json_incref(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        collect_strings(names, json_array_get(value, i));
    json_object_foreach (value, key, member)
        collect_strings(names, member);
}

static json_t *list_inputs(const json_t *spec, option_input_t first, option_input_t last)
{
    json_t *names = json_array(), *value = nullptr;
    const char *name = nullptr;
    json_object_foreach ((json_t *)spec, name, value) {
        const option_t *option = option_find(name, nullptr);
        if (option != nullptr && option->input >= first && option->input <= last)
            collect_strings(&names, value);
    }
    return names;
}

json_t *spec_list_datasets(const json_t *spec)
{
    return list_inputs(spec, INPUT_GENOTYPES, INPUT_MAP);
}

json_t *spec_list_jobs(const json_t *spec)
{
    return list_inputs(spec, INPUT_JOB, INPUT_JOB);
}

json_t *spec_list_files(const json_t *spec)
{
    return list_inputs(spec, INPUT_GENOTYPES, INPUT_JOB);
}

const json_t *spec_get(const json_t *spec, const char *name)
{
    assert(option_find(name, nullptr) != nullptr);
    return json_object_get(spec, name);
}

double spec_get_number(const json_t *spec, const char *name)
{
    return json_number_value(spec_get(spec, name));
}

size_t spec_get_size(const json_t *spec, const char *name)
{
    return (size_t)spec_get_number(spec, name);
}

bool spec_get_flag(const json_t *spec, const char *name)
{
    return json_is_true(spec_get(spec, name));
}

const char *spec_get_text(const json_t *spec, const char *name)
{
    return json_string_value(spec_get(spec, name));
}

bool spec_is(const json_t *spec, const char *name, const char *text)
{
    const char *value = spec_get_text(spec, name);
    return value != nullptr && strcmp(value, text) == 0;
}

size_t spec_get_choice(const json_t *spec, const char *name)
{
    const char *const *choices = option_find(name, nullptr)->choices;
    for (size_t i = 0; choices[i] != nullptr; i++)
        if (spec_is(spec, name, choices[i]))
            return i;
    return 0;
}

bool spec_has_recombination(const json_t *spec)
{
    return spec_get(spec, "recombination_rate") != nullptr ||
           spec_get(spec, "genetic_map") != nullptr;
}

status_t spec_require_mutation_rate(const json_t *spec, error_info_t *error)
{
    if (spec_get(spec, "mutation_rate") != nullptr)
        return STATUS_OK;
    return reject_option(error, "mutation_rate",
                         "is required, per base per generation (1.25e-8 for humans), since no "
                         "default suits every species. A fit of marker data needs "
                         "recombination_rate or genetic_map instead");
}
