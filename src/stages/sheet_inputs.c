#include "stages/sheet_inputs.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "formats/sample_sheet.h"
#include "screening/state.h"
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"

typedef struct {
    const json_t *spec;
    sample_sheet_t sheet;
    size_t group_column; /* NO_COLUMN without group_by; 0 for one population a sample */
    json_t *row_of_sample;
    json_t *chosen;         /* the option `samples` as a set; nullptr for all */
    json_t *by_folded_name; /* a population's name in lower case -> its array in `populations` */
    json_t *populations;
    arena_t *arena;
} sheet_inputs_t;

static status_t find_group_column(sheet_inputs_t *self, error_info_t *error)
{
    const char *name = spec_get_text(self->spec, "group_by");
    self->group_column = name == nullptr ? NO_COLUMN : sample_sheet_find_column(&self->sheet, name);
    if (name == nullptr || self->group_column != NO_COLUMN)
        return STATUS_OK;
    name_list_t names = {};
    for (size_t k = 0; k < self->sheet.column_count; k++)
        name_list_add(&names, "%.40s", self->sheet.header[k]);
    return reject_option(error, "group_by", "%s has no column '%.60s'; its columns are %s",
                         self->sheet.label, name, name_list_finish(&names));
}

static status_t read_attributes(const sheet_inputs_t *self, size_t row,
                                sample_attributes_t *attributes, error_info_t *error)
{
    sample_sheet_row_t values;
    TRY(sample_sheet_parse_row(&self->sheet, row, &values, error));
    *attributes = (sample_attributes_t){.sample = sample_sheet_get_cell(&self->sheet, row, 0),
                                        .age_gen = isnan(values.age_gen) ? 0 : values.age_gen,
                                        .sex = values.is_female ? SEX_FEMALE
                                               : values.is_male ? SEX_MALE
                                                                : SEX_UNKNOWN};
    if (!isnan(values.age_gen) || !(values.age_years > 0))
        return STATUS_OK;
    double generation_years = spec_get_number(self->spec, "generation_time");
    if (generation_years == 0)
        return reject_option(error, "generation_time", "is required, since %s gives ages in years",
                             self->sheet.label);
    attributes->age_gen = values.age_years / generation_years;
    return STATUS_OK;
}

/* Names that differ only in letter case are one population, under the first spelling. */
static status_t add_member(sheet_inputs_t *self, const char *name, const char *sample,
                           error_info_t *error)
{
    char *folded = arena_string(self->arena, name);
    if (folded == nullptr)
        return set_memory_error(error);
    for (char *c = folded; *c != '\0'; c++)
        *c = (char)tolower((unsigned char)*c);
    json_t *members = json_object_get(self->by_folded_name, folded);
    if (members == nullptr) {
        json_t *key = document_from_text(name);
        bool is_taken = json_object_get(self->populations, json_string_value(key)) != nullptr;
        members = json_array();
        bool failed = json_object_set_new_nocheck(self->by_folded_name, folded, members) != 0 ||
                      json_object_set(self->populations, json_string_value(key), members) != 0;
        json_decref(key);
        if (failed)
            return set_memory_error(error);
        if (is_taken)
            return reject_option(error, "sample_sheet",
                                 "two populations are both read as '%.60s'; save %s as UTF-8", name,
                                 self->sheet.label);
    }
    return json_array_append_new(members, json_string_nocheck(sample)) == 0
               ? STATUS_OK
               : set_memory_error(error);
}

/* A sample may be repeated, as when a sheet has a row for each sequencing run, if the rows agree.
 */
static status_t check_repeated_row(const sheet_inputs_t *self, size_t first_row, size_t row,
                                   const sample_attributes_t *attributes, error_info_t *error)
{
    sample_attributes_t first;
    TRY(read_attributes(self, first_row, &first, error));
    if (first.age_gen == attributes->age_gen && first.sex == attributes->sex &&
        strcasecmp(sample_sheet_get_cell(&self->sheet, first_row, self->group_column),
                   sample_sheet_get_cell(&self->sheet, row, self->group_column)) == 0)
        return STATUS_OK;
    return reject_option(error, "sample_sheet",
                         "%s lists sample %.100s twice, with different populations, ages or sexes",
                         self->sheet.label, attributes->sample);
}

static status_t read_rows(sheet_inputs_t *self, cohort_request_t *request, error_info_t *error)
{
    sample_attributes_t *attributes =
        arena_array(self->arena, sample_attributes_t, self->sheet.row_count);
    if (attributes == nullptr)
        return set_memory_error(error);
    request->attributes = attributes;
    for (size_t row = 0; row < self->sheet.row_count; row++) {
        sample_attributes_t *current = &attributes[request->attribute_count];
        TRY(read_attributes(self, row, current, error));
        const json_t *first_row = json_object_get(self->row_of_sample, current->sample);
        if (first_row != nullptr) {
            TRY(check_repeated_row(self, (size_t)json_integer_value(first_row), row, current,
                                   error));
            continue;
        }
        if (json_object_set_new_nocheck(self->row_of_sample, current->sample,
                                        json_integer((json_int_t)row)) != 0)
            return set_memory_error(error);
        const char *name = sample_sheet_get_cell(&self->sheet, row, self->group_column);
        request->attribute_count += self->group_column == NO_COLUMN || *name != '\0';
        if (*name != '\0' &&
            (self->chosen == nullptr || json_object_get(self->chosen, current->sample) != nullptr))
            TRY(add_member(self, self->group_column == 0 ? "sample" : name, current->sample,
                           error));
    }
    return STATUS_OK;
}

static status_t read_sheet(sheet_inputs_t *self, cohort_request_t *request, const dataset_t *sheet,
                           error_info_t *error)
{
    TRY(sample_sheet_open(&self->sheet, sheet, self->arena, error));
    TRY(find_group_column(self, error));
    const json_t *samples = spec_get(self->spec, "samples");
    if (samples != nullptr)
        self->chosen = json_object();
    for (size_t i = 0; i < json_array_size(samples); i++)
        TRY(document_set(self->chosen, json_string_value(json_array_get(samples, i)), json_true(),
                         error));
    TRY(read_rows(self, request, error));
    if (self->group_column == NO_COLUMN)
        return STATUS_OK;
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const char *sample = json_string_value(json_array_get(samples, i));
        if (json_object_get(self->row_of_sample, sample) == nullptr)
            return reject_option(error, "samples",
                                 "%.100s is not in %s, so group_by gives it no population", sample,
                                 self->sheet.label);
    }
    if (json_object_size(self->populations) == 0)
        return reject_option(error, "group_by",
                             "the column '%.60s' of %s is empty for every chosen sample",
                             self->sheet.header[self->group_column], self->sheet.label);
    return STATUS_OK;
}

static void append_samples(cohort_request_t *request, const char **names, const json_t *samples,
                           arena_t *arena)
{
    for (size_t i = 0; i < json_array_size(samples); i++)
        names[request->sample_count++] =
            arena_string(arena, json_string_value(json_array_get(samples, i)));
}

/* Population by population, so that haploid samples are paired within each. */
static status_t list_samples(cohort_request_t *request, const json_t *spec, json_t *populations,
                             arena_t *arena, error_info_t *error)
{
    const json_t *samples = json_object_size(populations) > 0 ? nullptr : spec_get(spec, "samples");
    size_t count = json_array_size(samples);
    const char *name = nullptr;
    json_t *members = nullptr;
    json_object_foreach (populations, name, members)
        count += json_array_size(members);
    const char **names = arena_array(arena, const char *, count);
    if (names == nullptr)
        return set_memory_error(error);
    request->samples = names;
    append_samples(request, names, samples, arena);
    json_object_foreach (populations, name, members)
        append_samples(request, names, members, arena);
    return arena->failed ? set_memory_error(error) : STATUS_OK;
}

status_t sheet_inputs_apply(cohort_request_t *request, json_t **populations, const json_t *spec,
                            const dataset_t *sheet, arena_t *arena, error_info_t *error)
{
    json_t *named = (json_t *)spec_get(spec, "populations");
    sheet_inputs_t self = {.spec = spec,
                           .group_column = NO_COLUMN,
                           .row_of_sample = json_object(),
                           .by_folded_name = json_object(),
                           .populations = named != nullptr ? json_incref(named) : json_object(),
                           .arena = arena};
    status_t status = sheet != nullptr ? read_sheet(&self, request, sheet, error) : STATUS_OK;
    if (status == STATUS_OK)
        status = list_samples(request, spec, self.populations, arena, error);
    bool has_populations = json_object_size(self.populations) > 0 && self.group_column != 0;
    *populations = has_populations ? json_incref(self.populations) : nullptr;
    json_decref(self.populations);
    json_decref(self.row_of_sample);
    json_decref(self.chosen);
    json_decref(self.by_folded_name);
    return status;
}
