/* From the files' samples to the cohort's individuals. */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cohort/cohort_builder.h"

/* Phasing programs leave rare variants unphased, and a few such sites mislead no analysis. */
static constexpr double UNPHASED_FRACTION_LIMIT = 0.1;

static bool has_calls(const dataset_t *data, size_t row)
{
    size_t site_count = data->head.site_count;
    return site_count > 0 &&
           (data->missing == nullptr ||
            bits_count(data->missing + row * dataset_row_words(data), 0, site_count) < site_count);
}

/* A sample is haploid if it has calls, and none of a second allele in any file. */
static bool infer_ploidy(cohort_builder_t *self)
{
    bool *called = arena_array(&self->arena, bool, self->sample_count);
    if (called == nullptr)
        return false;
    for (const source_t *source = self->source; source < self->source + self->source_count;
         source++)
        for (size_t i = 0; i < source->data.head.sample_count; i++) {
            builder_sample_t *sample = &self->sample[source->sample[i]];
            sample->diploid = sample->diploid || has_calls(&source->data, 2 * i + 1);
            called[source->sample[i]] |= sample->diploid || has_calls(&source->data, 2 * i);
            sample->heterozygous += source->data.sample[i].heterozygous;
            sample->unphased += source->data.sample[i].unphased;
        }
    for (size_t k = 0; k < self->sample_count; k++)
        self->sample[k].diploid |= !called[k];
    return true;
}

static status_t check_not_polyploid(cohort_builder_t *self, const dataset_t *data,
                                    error_info_t *error)
{
    if (2 * data->head.tally.polyploid <= data->head.sample_count * data->head.site_count)
        return STATUS_OK;
    error_info_set(
        error, "datasets",
        "most calls in %s have more than two alleles, and only haploids and diploids can be used",
        data->label);
    return cohort_builder_reject_unusable(self, "polyploid", error);
}

static const char *find_nearest_sample(const cohort_builder_t *self, const char *name)
{
    const char *nearest = self->sample[0].name;
    for (size_t k = 0, min_distance = SIZE_MAX; k < self->sample_count; k++) {
        const char *candidate = self->sample[k].name;
        size_t distance = text_compute_name_distance(name, candidate, strlen(candidate));
        if (distance < min_distance) {
            min_distance = distance;
            nearest = candidate;
        }
    }
    return nearest;
}

status_t find_sample(const cohort_builder_t *self, const char *name, const char *field,
                     builder_sample_t **sample, error_info_t *error)
{
    uint32_t index = names_find(&self->sample_names, name);
    if (index == NAME_NONE)
        return set_field_error(error, ERR_INPUT, field,
                               "no sample is named '%s'; the nearest name is '%s', and the data "
                               "have %zu, from %s to %s",
                               name, find_nearest_sample(self, name), self->sample_count,
                               self->sample[0].name, self->sample[self->sample_count - 1].name);
    *sample = &self->sample[index];
    return STATUS_OK;
}

static status_t choose_sample(cohort_builder_t *self, const char *name, builder_sample_t **chosen,
                              size_t *count, error_info_t *error)
{
    builder_sample_t *sample;
    TRY(find_sample(self, name, "samples", &sample, error));
    if (sample->haplotype != NAME_NONE)
        return set_field_error(error, ERR_INPUT, "samples", "sample '%s' is listed twice", name);
    sample->haplotype = 0;
    chosen[(*count)++] = sample;
    return STATUS_OK;
}

/* A pair of haploids may also be asked for by the name that it gets, "a+b". */
static status_t list_chosen_samples(cohort_builder_t *self, builder_sample_t **chosen,
                                    size_t *count, error_info_t *error)
{
    const cohort_request_t *request = self->request;
    for (size_t k = 0; request->sample_count == 0 && k < self->sample_count; k++)
        chosen[(*count)++] = &self->sample[k];
    for (size_t k = 0; k < request->sample_count; k++) {
        char *name = arena_string(&self->arena, request->samples[k]);
        if (name == nullptr)
            return set_memory_error(error);
        if (names_find(&self->sample_names, name) == NAME_NONE && strchr(name, '+') != nullptr)
            TRY(choose_sample(self, strsep(&name, "+"), chosen, count, error));
        TRY(choose_sample(self, name, chosen, count, error));
    }
    return STATUS_OK;
}

static const char *join_names(cohort_t *cohort, const char *left, char between, const char *right)
{
    size_t size = strlen(left) + strlen(right) + 2;
    char *name = arena_alloc(&cohort->state->arena, size, 1);
    if (name != nullptr)
        snprintf(name, size, "%s%c%s", left, between, right);
    return name;
}

/* `first` and `second` are one diploid, or two haploids. */
static void add_individual(cohort_builder_t *self, builder_sample_t *first,
                           builder_sample_t *second)
{
    cohort_t *cohort = self->cohort;
    size_t i = cohort->individual_count++;
    second->haplotype = 2 * i + 1;
    first->haplotype = 2 * i;
    self->chosen_count += first == second ? 1 : 2;
    cohort->individual[i] = (individual_t){
        .name = first == second ? first->name : join_names(cohort, first->name, '+', second->name),
        .phased =
            cohort->bin_bp == 0 && first->unphased <= UNPHASED_FRACTION_LIMIT * first->heterozygous,
    };
    cohort->haplotype_name[2 * i] = join_names(cohort, first->name, '.', "0");
    cohort->haplotype_name[2 * i + 1] =
        join_names(cohort, second->name, '.', first == second ? "1" : "0");
}

static status_t make_individuals(cohort_builder_t *self, builder_sample_t **chosen, size_t count,
                                 error_info_t *error)
{
    builder_sample_t *waiting = nullptr;
    size_t pair_count = 0;
    for (size_t k = 0; k < count; k++) {
        if (chosen[k]->diploid) {
            add_individual(self, chosen[k], chosen[k]);
        } else if (waiting == nullptr) {
            waiting = chosen[k];
        } else {
            add_individual(self, waiting, chosen[k]);
            waiting = nullptr;
            pair_count++;
        }
    }
    if (pair_count > 0)
        findings_add(self->findings, "haploids_paired",
                     "%zu haploid samples were paired in order, and each pair is treated as one "
                     "diploid individual.",
                     2 * pair_count);
    if (waiting == nullptr)
        return STATUS_OK;
    waiting->haplotype = NAME_NONE;
    if (count > 1) {
        findings_add(self->findings, "haploid_left_out",
                     "Haploid sample %s has no partner, and was left out.", waiting->name);
        return STATUS_OK;
    }
    error_info_set(error, "samples", "%s is haploid and alone; at least two haplotypes are needed",
                   waiting->name);
    return cohort_builder_reject_unusable(self, "haploid_left_out", error);
}

/* The rate for all comes first, wherever it stands, so that a sample's own overrides it. */
static status_t set_missed_rates(cohort_builder_t *self, error_info_t *error)
{
    const cohort_request_t *request = self->request;
    const char *field = "missed_heterozygotes";
    individual_t *individual = self->cohort->individual;
    const missed_rate_t *missed = request->missed;
    for (size_t k = 0; k < request->missed_count; k++) {
        if (!(missed[k].rate >= 0 && missed[k].rate < 1))
            return set_field_error(error, ERR_INPUT, field,
                                   "a rate must be at least 0 and below 1, not %g", missed[k].rate);
        for (size_t i = 0; missed[k].sample == nullptr && i < self->cohort->individual_count; i++)
            individual[i].missed_rate = missed[k].rate;
    }
    for (size_t k = 0; k < request->missed_count; k++) {
        builder_sample_t *sample = nullptr;
        if (missed[k].sample != nullptr)
            TRY(find_sample(self, missed[k].sample, field, &sample, error));
        if (sample != nullptr && sample->haplotype != NAME_NONE)
            individual[sample->haplotype / 2].missed_rate = missed[k].rate;
    }
    return STATUS_OK;
}

/* Two paired haploids get the mean of their ages, and no sex. */
static status_t set_attributes(cohort_builder_t *self, error_info_t *error)
{
    for (size_t k = 0; k < self->request->attribute_count; k++) {
        const sample_attributes_t *attributes = &self->request->attributes[k];
        builder_sample_t *sample;
        TRY(find_sample(self, attributes->sample, "sample_sheet", &sample, error));
        if (sample->haplotype == NAME_NONE)
            continue;
        individual_t *individual = &self->cohort->individual[sample->haplotype / 2];
        individual->age_gen += sample->diploid ? attributes->age_gen : attributes->age_gen / 2;
        individual->sex = sample->diploid ? attributes->sex : SEX_UNKNOWN;
    }
    return STATUS_OK;
}

static void report_unlisted_samples(cohort_builder_t *self)
{
    size_t listed_count = self->request->attribute_count;
    if (listed_count > 0 && listed_count < self->sample_count)
        findings_add(
            self->findings, "samples_not_in_sheet",
            "%zu of the %zu samples in the data have no row, or no population, in the sample "
            "sheet. With group_by they are left out; otherwise they count as modern.",
            self->sample_count - listed_count, self->sample_count);
}

status_t choose_samples(cohort_builder_t *self, error_info_t *error)
{
    cohort_t *cohort = self->cohort;
    arena_t *arena = &cohort->state->arena;
    builder_sample_t **chosen = arena_array(&self->arena, builder_sample_t *, self->sample_count);
    cohort->individual = arena_array(arena, individual_t, self->sample_count);
    cohort->haplotype_name = arena_array(arena, const char *, 2 * self->sample_count);
    cohort->state->sample_calls = arena_array(arena, sample_bases_t, self->sample_count);
    if (chosen == nullptr || arena->failed || !infer_ploidy(self))
        return set_memory_error(error);
    for (size_t s = 0; s < self->source_count; s++)
        TRY(check_not_polyploid(self, &self->source[s].data, error));
    for (size_t k = 0; k < self->request->attribute_count; k++) /* before `samples` is blamed */
        TRY(find_sample(self, self->request->attributes[k].sample, "sample_sheet",
                        &(builder_sample_t *){}, error));
    size_t count = 0;
    TRY(list_chosen_samples(self, chosen, &count, error));
    TRY(make_individuals(self, chosen, count, error));
    if (arena->failed)
        return set_memory_error(error);
    for (source_t *source = self->source; source < self->source + self->source_count; source++)
        for (size_t i = 0; i < source->data.head.sample_count; i++)
            source->chosen_count += self->sample[source->sample[i]].haplotype != NAME_NONE;
    TRY(set_attributes(self, error));
    report_unlisted_samples(self);
    return set_missed_rates(self, error);
}
