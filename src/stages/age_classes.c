#include "stages/age_classes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "demography/calibrate.h"
#include "demography/sample_ages.h"
#include "spec/spec.h"
#include "stages/history_stage.h"

/* A class spans at most this many generations, or this fraction of its age if that is more. */
static constexpr double MAX_SPAN_GEN = 3;
static constexpr double MAX_RELATIVE_SPAN = 0.2;

static int compare_ages(const void *a, const void *b, void *individuals)
{
    const individual_t *individual = individuals;
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    if (individual[first].age_gen != individual[second].age_gen)
        return individual[first].age_gen < individual[second].age_gen ? -1 : 1;
    return (first > second) - (first < second);
}

/* Leaves individuals of one age in the order given. */
static void sort_by_age(uint32_t *member, size_t count, const cohort_t *cohort)
{
    for (size_t i = 1; i < count; i++)
        if (cohort->individual[member[i]].age_gen != cohort->individual[member[0]].age_gen) {
            qsort_r(member, count, sizeof *member, compare_ages, cohort->individual);
            return;
        }
}

status_t age_classes_screen(age_classes_t *self, run_t *run, const cohort_t *cohort,
                            const uint32_t *individual, size_t individual_count,
                            error_info_t *error)
{
    size_t count = individual == nullptr ? cohort->individual_count : individual_count;
    *self = (age_classes_t){.item = arena_array(&run->arena, age_class_t, count)};
    uint32_t *member = arena_array(&run->arena, uint32_t, count);
    if (run->arena.failed)
        return set_memory_error(error);
    for (uint32_t i = 0; i < count; i++)
        member[i] = individual == nullptr ? i : individual[i];
    sort_by_age(member, count, cohort);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double min_gen = cohort->individual[member[first]].age_gen, sum_gen = 0;
        double max_gen = min_gen + fmax(MAX_SPAN_GEN, MAX_RELATIVE_SPAN * min_gen);
        for (; end < count && cohort->individual[member[end]].age_gen <= max_gen; end++)
            sum_gen += cohort->individual[member[end]].age_gen;
        age_class_t *age_class = &self->item[self->count++];
        age_class->age_gen = sum_gen / (double)(end - first);
        screening_request_t request = {.cohort = cohort,
                                       .individual = member + first,
                                       .individual_count = end - first,
                                       .recombination_rate =
                                           spec_get_number(run->spec, "recombination_rate"),
                                       .threads = run->threads};
        TRY(spec_get_flag(run->spec, "screen")
                ? screen_run(&age_class->selection, &request, &run->arena, &run->findings, error)
                : screen_skip(&age_class->selection, &request, &run->arena, error));
    }
    return STATUS_OK;
}

status_t age_classes_init_view(cohort_t *view, const cohort_t *cohort, const age_classes_t *classes,
                               size_t population_count, error_info_t *error)
{
    *view = (cohort_t){};
    cohort_exclusion_t *exclusion = calloc(cohort->individual_count, sizeof *exclusion);
    if (exclusion == nullptr)
        return set_memory_error(error);
    size_t count = 0;
    for (size_t p = 0; p < population_count; p++)
        for (size_t c = 0; c < classes[p].count; c++) {
            const sample_selection_t *selection = &classes[p].item[c].selection;
            for (size_t k = 0; k < selection->excluded_count; k++)
                exclusion[count++] = selection->excluded[k];
        }
    status_t status = cohort_view_init(view, cohort, exclusion, count, error);
    free(exclusion);
    return status;
}

fit_request_t age_class_make_request(const age_class_t *self, run_t *run, const cohort_t *view,
                                     const char *stage)
{
    fit_request_t request = run_make_fit_request(run, view, stage);
    request.pair_count = self->selection.pair_count;
    request.pair = self->selection.pair;
    request.haplotype_count =
        spec_get_flag(run->spec, "spectrum") ? self->selection.haplotype_count : 0;
    request.haplotype = self->selection.haplotype;
    return request;
}

status_t age_classes_derive_grid(age_classes_t *self, run_t *run, const cohort_t *view,
                                 grid_t *grid, error_info_t *error)
{
    size_t usable_count = 0;
    for (size_t c = 0; c < self->count; c++) {
        fit_request_t request = age_class_make_request(&self->item[c], run, view, nullptr);
        status_t status = fit_derive_grid(&request, usable_count == 0 ? grid : &(grid_t){}, error);
        if (status == STATUS_OK)
            self->item[usable_count++] = self->item[c];
        else if (status != ERR_INPUT || (usable_count == 0 && c + 1 == self->count))
            return status;
        else
            findings_add(&run->findings, "age_class_left_out",
                         "The samples that are %.0f generations old were left out: %s.",
                         self->item[c].age_gen, error->message);
    }
    self->count = usable_count;
    return STATUS_OK;
}

status_t age_classes_fit(run_t *run, const cohort_t *cohort, age_classes_t *classes,
                         double fraction, error_info_t *error)
{
    cohort_t view;
    status_t status = age_classes_init_view(&view, cohort, classes, 1, error);
    if (status == STATUS_OK && classes->count > 1)
        status = age_classes_derive_grid(classes, run, &view, &(grid_t){}, error);
    if (status == STATUS_OK) {
        fit_request_t request = age_class_make_request(classes->item, run, &view, "fit");
        status = history_stage_fit(run, &request, classes, fraction, error);
    }
    cohort_free(&view);
    return status;
}

static status_t fit_older_class(dated_likelihood_t *part, const age_class_t *age_class, run_t *run,
                                const fit_request_t *youngest, error_info_t *error)
{
    gaussian_likelihood_t *summary = arena_array(&run->arena, gaussian_likelihood_t, 1);
    if (summary == nullptr)
        return set_memory_error(error);
    *part = (dated_likelihood_t){age_class->age_gen, summary};
    fit_request_t request =
        age_class_make_request(age_class, run, youngest->cohort, "older samples");
    findings_t findings = {};
    fit_t *fit;
    status_t status = fit_run(&fit, &request, &findings, error);
    if (status == STATUS_OK)
        *summary = fit_get_estimate(fit)->summary;
    for (size_t i = 0; i < findings.count; i++)
        findings_add(&run->findings, findings.item[i].code, "Samples %.0f generations old: %s",
                     age_class->age_gen, findings.item[i].message);
    run->findings.failed |= findings.failed;
    findings_free(&findings);
    fit_free(fit);
    return status;
}

status_t age_classes_merge(const age_classes_t *self, run_t *run, const fit_request_t *request,
                           fit_estimate_t *estimate, error_info_t *error)
{
    if (self->count == 1 && self->item[0].age_gen == 0)
        return STATUS_OK;
    dated_likelihood_t *part = arena_array(&run->arena, dated_likelihood_t, self->count);
    gaussian_likelihood_t *youngest = arena_array(&run->arena, gaussian_likelihood_t, 1);
    if (run->arena.failed)
        return set_memory_error(error);
    *youngest = estimate->summary;
    part[0] = (dated_likelihood_t){self->item[0].age_gen, youngest};
    run->suppress_curves = true;
    for (size_t c = 1; c < self->count; c++)
        TRY(fit_older_class(&part[c], &self->item[c], run, request, error));
    run->suppress_curves = false;
    TRY(sample_ages_combine(&estimate->summary, part, self->count, error));
    compute_informative_range(&estimate->summary, &estimate->informative_from_gen,
                              &estimate->informative_to_gen);
    estimate->informative_from_gen = fmax(estimate->informative_from_gen, part[0].age_gen);
    estimate->informative_to_gen = fmax(estimate->informative_to_gen, part[0].age_gen);
    findings_add(
        &run->findings, "sample_ages",
        "The samples are from %.0f to %.0f generations old, in %zu age classes. Each class "
        "informs only the times before it lived, and has its own error rates.",
        part[0].age_gen, part[self->count - 1].age_gen, self->count);
    return STATUS_OK;
}
