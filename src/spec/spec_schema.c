/* The table of options as a JSON Schema. Keywords that begin with "x-" are hints for forms. */
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"

static const char *const input_names[] = {
    [INPUT_GENOTYPES] = "dataset",
    [INPUT_MASK] = "mask",
    [INPUT_MAP] = "map",
    [INPUT_JOB] = "job",
    [INPUT_SAMPLES] = "samples",
    [INPUT_SHEET] = "sheet",
    [INPUT_SHEET_COLUMN] = "sheet_column",
};

static json_t *describe_kinds(const option_group_t *group)
{
    const char *const *kinds = option_find("kind", nullptr)->choices;
    json_t *names = json_array();
    for (size_t i = 0; kinds[i] != nullptr; i++)
        if (group->uses & 1U << i)
            document_append(&names, json_string(kinds[i]));
    return names;
}

static json_t *describe_option(const option_t *option, const option_group_t *group)
{
    const char *input = option->type == &option_two_groups || option->type == &option_sample_groups
                            ? "populations"
                            : input_names[option->input];
    char text[128];
    option_format_placeholder(option, text, sizeof text);
    json_t *property = json_pack(
        "{ss ss so* ss so ss* ss}", "title", option->title, "description", option->help, "default",
        option->preset != nullptr ? option_parse_preset(option) : nullptr, "x-group", group->title,
        "x-kinds", describe_kinds(group), "x-input", input, "x-text", text);
    if (json_object_update_new(property, option->type->schema(option)) == 0)
        return property;
    json_decref(property);
    return nullptr;
}

json_t *spec_build_schema(void)
{
    json_t *properties = json_object();
    for (const option_group_t *group = option_groups; group->title != nullptr; group++)
        for (const option_t *option = group->options; option->name != nullptr; option++)
            if (json_object_set_new(properties, option->name, describe_option(option, group))) {
                json_decref(properties);
                return nullptr;
            }
    return json_pack(
        "{ss ss ss ss so s[s] s[{s[s]} {s[s]} {s[s]} {s[s]} {s[s] s{s{ss}}}] sb}", "$schema",
        "https://json-schema.org/draft/2020-12/schema", "title", "A job's request", "description",
        "The canonical form of each option. Any value may also be given as the text "
        "that its flag takes on the command line.",
        "type", "object", "properties", properties, "required", "datasets", "anyOf", "required",
        "mutation_rate", "required", "fit", "required", "recombination_rate", "required",
        "genetic_map", "required", "kind", "properties", "kind", "const", JOB_KIND_NAMES[KIND_ROH],
        "additionalProperties", false);
}
