#include "screening/state.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/stats.h"

static constexpr double MIN_RESCALING_RATIO = 1.1;

double screening_compute_median(screening_state_t *self, size_t count)
{
    stats_sort(self->value, count);
    return self->value[(count - 1) / 2];
}

static double compute_raw_heterozygosity(const screening_state_t *self, size_t member)
{
    const individual_t *record = screening_get_individual(self, member);
    return record->heterozygous_sites / fmax(get_effective_bp(record), 1);
}

/* The lower quartile of a member's distances ignores both its relatives and other populations. */
static double compute_typical_heterozygosity(screening_state_t *self)
{
    for (size_t i = 0; i < self->retained_count; i++) {
        self->value[i] = compute_raw_heterozygosity(self, i);
        if (self->site_sample.member_count > 0)
            self->value[i] = fmax(self->value[i], self->site_sample.per_base *
                                                      self->site_sample.summary[i].lower_quartile);
    }
    stats_sort(self->value, self->retained_count);
    return stats_quantile(self->value, self->retained_count, 0.5);
}

status_t screening_init(screening_state_t *self, const screening_request_t *request, arena_t *arena,
                        findings_t *findings, error_info_t *error)
{
    const uint32_t *individual = request->individual;
    size_t count =
        individual == nullptr ? request->cohort->individual_count : request->individual_count;
    *self = (screening_state_t){.request = request,
                                .cohort = request->cohort,
                                .retained_count = count,
                                .findings = findings};
    self->individual = arena_array(arena, uint32_t, count);
    self->homozygosity = arena_array(arena, homozygosity_t, count);
    self->retained = arena_array(arena, uint32_t, count);
    self->marked = arena_array(arena, bool, count);
    self->value = arena_array(arena, double, count);
    if (arena->failed)
        return set_memory_error(error);
    for (uint32_t i = 0; i < count; i++) {
        self->individual[i] = individual == nullptr ? i : individual[i];
        self->retained[i] = i;
    }
    return STATUS_OK;
}

static status_t find_runs(screening_state_t *self, double typical, arena_t *arena,
                          error_info_t *error)
{
    TRY(windows_init(&self->windows, self->cohort, typical, arena, error));
    for (size_t i = 0; i < self->retained_count; i++) {
        TRY(homozygosity_find(&self->homozygosity[i], &self->windows, self->individual[i],
                              fmax(typical, compute_raw_heterozygosity(self, i)), error));
        self->value[i] = self->homozygosity[i].heterozygosity;
    }
    return STATUS_OK;
}

/* Without other members to compare with, the runs themselves lower what is expected; what lies
 * outside them then gives a better scale. */
status_t screening_measure(screening_state_t *self, arena_t *arena, error_info_t *error)
{
    TRY(site_sample_build(&self->site_sample, self->cohort, self->individual, self->retained_count,
                          arena, error));
    double typical = compute_typical_heterozygosity(self);
    TRY(find_runs(self, typical, arena, error));
    double outside = screening_compute_median(self, self->retained_count);
    if (self->site_sample.member_count == 0 && outside > MIN_RESCALING_RATIO * typical)
        return find_runs(self, outside, arena, error);
    return STATUS_OK;
}

void name_list_add(name_list_t *self, const char *format, ...)
{
    constexpr int ITEM = 150;
    constexpr int ENDING = 30;
    char item[ITEM];
    va_list args;
    va_start(args, format);
    vsnprintf(item, sizeof item, format, args);
    va_end(args);
    size_t used = strlen(self->text);
    if (self->count++ > self->shown || used + strlen(item) + ENDING > sizeof self->text)
        return;
    snprintf(self->text + used, sizeof self->text - used, "%s%s", self->shown++ ? ", " : "", item);
}

const char *name_list_finish(name_list_t *self)
{
    size_t used = strlen(self->text);
    if (self->count > self->shown)
        snprintf(self->text + used, sizeof self->text - used, " and %zu more",
                 self->count - self->shown);
    return self->text;
}
