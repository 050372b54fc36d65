#include "job/population_list.h"

#include <stdlib.h>
#include <string.h>

#include "spec/document.h"
#include "spec/spec.h"

static constexpr size_t NO_POPULATION = SIZE_MAX;

static status_t allocate_list(population_list_t *self, population_source_t source, size_t count,
                              run_t *run, error_info_t *error)
{
    if (count > MAX_POPULATIONS)
        return set_field_error(error, ERR_LIMIT, "group_by",
                               "%zu populations exceed the limit of %d; choose fewer with samples",
                               count, MAX_POPULATIONS);
    *self = (population_list_t){source, count, arena_array(&run->arena, const char *, count),
                                arena_array(&run->arena, size_t, count),
                                arena_array(&run->arena, uint32_t *, count)};
    return run->arena.failed ? set_memory_error(error) : STATUS_OK;
}

/* `index` maps a sample's name to its population's index. */
static size_t look_up_sample(const json_t *index, const char *name, size_t length)
{
    const json_t *entry = json_object_getn(index, name, length);
    return entry == nullptr ? NO_POPULATION : (size_t)json_integer_value(entry);
}

/* Two paired haploids may be listed by the pair's name, or by both of their own. A haplotype's name
 * is its sample's, then ".0" or ".1". */
static size_t find_population(const json_t *index, const cohort_t *cohort, size_t individual)
{
    const char *name = cohort->individual[individual].name;
    size_t population = look_up_sample(index, name, strlen(name)), of_haplotype[2];
    for (size_t h = 0; h < 2; h++) {
        const char *haplotype = cohort->haplotype_name[2 * individual + h];
        of_haplotype[h] = look_up_sample(index, haplotype, strlen(haplotype) - strlen(".0"));
    }
    return population == NO_POPULATION && of_haplotype[0] == of_haplotype[1] ? of_haplotype[0]
                                                                             : population;
}

static status_t index_samples(population_list_t *self, json_t *index, run_t *run,
                              error_info_t *error)
{
    const char *name = nullptr;
    json_t *samples = nullptr;
    size_t p = 0;
    json_object_foreach ((json_t *)run->populations, name, samples) {
        self->name[p] = name;
        self->individual[p] = arena_array(&run->arena, uint32_t, json_array_size(samples));
        for (size_t i = 0; i < json_array_size(samples); i++)
            TRY(document_set(index, json_string_value(json_array_get(samples, i)),
                             json_integer((json_int_t)p), error));
        p++;
    }
    return run->arena.failed ? set_memory_error(error) : STATUS_OK;
}

static int compare_names(const void *a, const void *b, void *individuals)
{
    const individual_t *individual = individuals;
    return strcmp(individual[*(const uint32_t *)a].name, individual[*(const uint32_t *)b].name);
}

/* Members are sorted by name, so that the order in which they were listed changes nothing. */
static status_t read_named(population_list_t *self, run_t *run, error_info_t *error)
{
    const cohort_t *cohort = &run->cohort;
    TRY(allocate_list(self, POPULATIONS_NAMED, json_object_size(run->populations), run, error));
    json_t *index = json_object();
    status_t status = index_samples(self, index, run, error);
    for (uint32_t i = 0; status == STATUS_OK && i < cohort->individual_count; i++) {
        size_t p = find_population(index, cohort, i);
        if (p != NO_POPULATION)
            self->individual[p][self->individual_count[p]++] = i;
        else
            findings_add(&run->findings, "haploid_left_out",
                         "The haploid samples %.200s are of different populations, and were left "
                         "out; give each population an even number.",
                         cohort->individual[i].name);
    }
    json_decref(index);
    for (size_t p = 0; status == STATUS_OK && p < self->count; p++)
        qsort_r(self->individual[p], self->individual_count[p], sizeof(uint32_t), compare_names,
                cohort->individual);
    return status;
}

static status_t read_per_sample(population_list_t *self, run_t *run, error_info_t *error)
{
    TRY(allocate_list(self, POPULATIONS_PER_SAMPLE, run->cohort.individual_count, run, error));
    for (uint32_t i = 0; i < self->count; i++) {
        json_t *name = document_from_text(run->cohort.individual[i].name);
        self->name[i] =
            name == nullptr ? nullptr : arena_string(&run->arena, json_string_value(name));
        json_decref(name);
        self->individual[i] = arena_array(&run->arena, uint32_t, 1);
        if (self->name[i] == nullptr || run->arena.failed)
            return set_memory_error(error);
        self->individual[i][self->individual_count[i]++] = i;
    }
    return STATUS_OK;
}

status_t population_list_read(population_list_t *self, run_t *run, error_info_t *error)
{
    *self = (population_list_t){};
    if (run->populations != nullptr)
        return read_named(self, run, error);
    return spec_get(run->spec, "group_by") != nullptr ? read_per_sample(self, run, error)
                                                      : STATUS_OK;
}

/* Larger groups first, and then by their first member. */
static bool precedes_group(const sample_selection_t *selection, size_t a, size_t b)
{
    const size_t *start = selection->group_start;
    size_t a_count = start[a + 1] - start[a], b_count = start[b + 1] - start[b];
    return a_count != b_count ? a_count > b_count
                              : selection->grouped[start[a]] < selection->grouped[start[b]];
}

status_t population_list_from_groups(population_list_t *self, run_t *run,
                                     const sample_selection_t *selection, error_info_t *error)
{
    TRY(allocate_list(self, POPULATIONS_FOUND, selection->group_count, run, error));
    for (size_t g = 0; g < self->count; g++) {
        size_t rank = 0;
        for (size_t other = 0; other < self->count; other++)
            rank += precedes_group(selection, other, g);
        char name[32];
        snprintf(name, sizeof name, "group%zu", rank + 1);
        self->name[rank] = arena_string(&run->arena, name);
        self->individual[rank] = selection->grouped + selection->group_start[g];
        self->individual_count[rank] = selection->group_start[g + 1] - selection->group_start[g];
    }
    return run->arena.failed ? set_memory_error(error) : STATUS_OK;
}
