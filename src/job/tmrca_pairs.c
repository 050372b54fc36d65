#include "job/tmrca_pairs.h"

#include <string.h>

#include "dataset/names.h"
#include "spec/options.h"
#include "spec/spec.h"

static constexpr int MAX_PAIRS = 5000000;

static status_t reserve_pairs(pair_list_t *self, size_t count, run_t *run, error_info_t *error)
{
    if (count > MAX_PAIRS)
        return set_field_error(error, ERR_LIMIT, "pairs",
                               "that makes %zu pairs, and the limit is %d; choose fewer samples",
                               count, MAX_PAIRS);
    *self = (pair_list_t){.pair = arena_array(&run->arena, pair_t, count)};
    return self->pair == nullptr ? set_memory_error(error) : STATUS_OK;
}

static status_t list_within_pairs(pair_list_t *self, run_t *run, error_info_t *error)
{
    TRY(reserve_pairs(self, run->cohort.individual_count, run, error));
    for (uint32_t i = 0; i < run->cohort.individual_count; i++)
        self->pair[self->count++] = (pair_t){2 * i, 2 * i + 1};
    return STATUS_OK;
}

static status_t list_all_pairs(pair_list_t *self, run_t *run, error_info_t *error)
{
    size_t haplotypes = 2 * run->cohort.individual_count;
    TRY(reserve_pairs(self, haplotypes * (haplotypes - 1) / 2, run, error));
    for (uint32_t first = 0; first < haplotypes; first++)
        for (uint32_t second = first + 1; second < haplotypes; second++)
            self->pair[self->count++] = (pair_t){first, second};
    return STATUS_OK;
}

static status_t find_haplotype(const names_t *haplotypes, const json_t *name, uint32_t *found,
                               const cohort_t *cohort, error_info_t *error)
{
    *found = names_find(haplotypes, json_string_value(name));
    if (*found != NAME_NONE)
        return STATUS_OK;
    return reject_option(error, "pairs",
                         "the chosen samples have no haplotype '%s'; their names are like '%s'",
                         json_string_value(name), cohort->haplotype_name[0]);
}

static status_t list_given_pairs(pair_list_t *self, const names_t *haplotypes, run_t *run,
                                 error_info_t *error)
{
    const json_t *list = spec_get(run->spec, "pairs");
    TRY(reserve_pairs(self, json_array_size(list), run, error));
    for (; self->count < json_array_size(list); self->count++) {
        const json_t *names = json_array_get(list, self->count);
        pair_t *pair = &self->pair[self->count];
        TRY(find_haplotype(haplotypes, json_array_get(names, 0), &pair->first, &run->cohort,
                           error));
        TRY(find_haplotype(haplotypes, json_array_get(names, 1), &pair->second, &run->cohort,
                           error));
    }
    return STATUS_OK;
}

typedef struct {
    size_t count;
    uint32_t *haplotype;
} members_t;

/* A diploid sample `s` brings s.0 and s.1, and a haploid one s.0 alone. */
static status_t find_members(members_t *self, const json_t *samples, const names_t *haplotypes,
                             run_t *run, error_info_t *error)
{
    *self = (members_t){0, arena_array(&run->arena, uint32_t, 2 * json_array_size(samples))};
    for (size_t i = 0; i < json_array_size(samples); i++) {
        const char *sample = json_string_value(json_array_get(samples, i));
        char *name = arena_array(&run->arena, char, strlen(sample) + sizeof ".0");
        if (run->arena.failed)
            return set_memory_error(error);
        for (int copy = 0; copy < 2; copy++) {
            sprintf(name, "%s.%d", sample, copy);
            uint32_t found = names_find(haplotypes, name);
            if (found != NAME_NONE)
                self->haplotype[self->count++] = found;
            else if (copy == 0)
                return reject_option(error, "groups", "'%s' is not among the chosen samples",
                                     sample);
        }
    }
    return STATUS_OK;
}

static status_t list_between_pairs(pair_list_t *self, const names_t *haplotypes, run_t *run,
                                   error_info_t *error)
{
    json_t *groups = (json_t *)spec_get(run->spec, "groups");
    members_t group[2];
    void *entry = json_object_iter(groups);
    for (size_t g = 0; g < 2; g++, entry = json_object_iter_next(groups, entry))
        TRY(find_members(&group[g], json_object_iter_value(entry), haplotypes, run, error));
    TRY(reserve_pairs(self, group[0].count * group[1].count, run, error));
    for (size_t i = 0; i < group[0].count; i++)
        for (size_t j = 0; j < group[1].count; j++)
            self->pair[self->count++] = (pair_t){group[0].haplotype[i], group[1].haplotype[j]};
    return STATUS_OK;
}

static status_t list_named_pairs(pair_list_t *self, run_t *run, error_info_t *error)
{
    names_t haplotypes = {};
    bool indexed = true;
    for (uint32_t h = 0; h < 2 * run->cohort.individual_count && indexed; h++)
        indexed = names_set(&haplotypes, run->cohort.haplotype_name[h], h);
    status_t status = !indexed ? set_memory_error(error)
                      : spec_is(run->spec, "pairs", "between")
                          ? list_between_pairs(self, &haplotypes, run, error)
                          : list_given_pairs(self, &haplotypes, run, error);
    names_free(&haplotypes);
    return status;
}

static status_t check_pair(pair_t pair, const cohort_t *cohort, error_info_t *error)
{
    if (pair.first == pair.second)
        return reject_option(error, "pairs", "%s is paired with itself",
                             cohort->haplotype_name[pair.first]);
    if (pair.first / 2 == pair.second / 2)
        return STATUS_OK;
    const individual_t *first = &cohort->individual[pair.first / 2];
    const individual_t *individual = first->phased ? &cohort->individual[pair.second / 2] : first;
    if (!individual->phased)
        return reject_option(error, "pairs",
                             "%s is not phased, or only within short phase sets (PS), so its "
                             "haplotypes cannot be compared with another "
                             "individual's; phase the data, or use pairs within individuals",
                             individual->name);
    if (!cohort->joint)
        return reject_option(error, "pairs",
                             "the samples were not called together, so their haplotypes cannot be "
                             "compared; give a file that holds them all, or use pairs within "
                             "individuals");
    return STATUS_OK;
}

status_t pair_list_read(pair_list_t *self, run_t *run, error_info_t *error)
{
    TRY(spec_is(run->spec, "pairs", "within") ? list_within_pairs(self, run, error)
        : spec_is(run->spec, "pairs", "all")  ? list_all_pairs(self, run, error)
                                              : list_named_pairs(self, run, error));
    for (size_t i = 0; i < self->count; i++)
        TRY(check_pair(self->pair[i], &run->cohort, error));
    return STATUS_OK;
}
