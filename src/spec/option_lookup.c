/* Questions about the table of options. */
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "spec/options.h"

const option_t *option_find(const char *name, const option_group_t **group)
{
    for (const option_group_t *each = option_groups; each->title != nullptr; each++)
        for (const option_t *option = each->options; option->name != nullptr; option++)
            if (strcmp(option->name, name) == 0) {
                if (group != nullptr)
                    *group = each;
                return option;
            }
    return nullptr;
}

static bool is_guess_for(const option_t *option, const char *typed)
{
    for (const char *guess = option->guesses; guess != nullptr && *guess != '\0';) {
        size_t length = strcspn(guess, " ");
        if (text_compute_name_distance(typed, guess, length) == 0)
            return true;
        guess += length + (guess[length] == ' ');
    }
    return false;
}

const option_t *option_find_nearest(const char *name)
{
    const option_t *nearest = nullptr;
    size_t length = strlen(name), best = length / 3 + 1;
    for (const option_group_t *group = option_groups; group->title != nullptr; group++)
        for (const option_t *option = group->options; option->name != nullptr; option++) {
            size_t apart = text_compute_name_distance(name, option->name, strlen(option->name));
            if (is_guess_for(option, name))
                apart = 0;
            else if (length >= 3 && strncmp(option->name, name, length) == 0)
                apart = 1; /* an abbreviation */
            if (apart < best) {
                best = apart;
                nearest = option;
            }
        }
    return nearest;
}

bool option_is_flag(const option_t *option)
{
    return option->input != INPUT_GENOTYPES && strcmp(option->name, "kind") != 0;
}

void option_format_placeholder(const option_t *option, char *out, size_t size)
{
    const char *placeholder = option->type->placeholder;
    if (option->input == INPUT_JOB)
        placeholder = "RESULT";
    else if (option->input == INPUT_SHEET)
        placeholder = "FILE";
    else if (option->input == INPUT_SHEET_COLUMN)
        placeholder = "COLUMN";
    else if (option->type == &option_names && option->input != INPUT_SAMPLES)
        placeholder = "FILE,...";
    size_t used = 0;
    for (size_t i = 0; option->choices != nullptr && option->choices[i] != nullptr && used < size;
         i++)
        used += (size_t)snprintf(out + used, size - used, i > 0 ? "|%s" : "%s", option->choices[i]);
    if (placeholder != nullptr && used < size)
        snprintf(out + used, size - used, used > 0 ? "|%s" : "%s", placeholder);
}

json_t *option_parse_preset(const option_t *option)
{
    json_t *text = json_string(option->preset), *value = nullptr;
    error_info_t error;
    status_t status = option->type->parse(option, text, &value, &error);
    json_decref(text);
    return status == STATUS_OK ? value : nullptr;
}
