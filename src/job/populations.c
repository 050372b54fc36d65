#include "job/populations.h"

#include <math.h>
#include <stdlib.h>

#include "demography/split/cross.h"
#include "job/splits.h"
#include "likelihood/pairs.h"
#include "spec/document.h"
#include "stages/history.h"
#include "stages/history_stage.h"
#include "stages/subrun.h"

/* Fractions of the remaining work. */
static constexpr double SCREENING_FRACTION = 0.05;
static constexpr double HISTORIES_FRACTION = 0.7;

static constexpr double POPULATION_SECONDS = 0.15;
static constexpr double PAIR_SECONDS = 0.05;
static constexpr uint64_t POPULATION_BYTES = 2 << 20; /* its likelihood and its result */

typedef struct {
    const population_list_t *list;
    subrun_set_t subruns;
    age_classes_t *classes; /* [list->count] */
    grid_t *grid;           /* [list->count] */
    cohort_t view;
} study_t;

void populations_scale_cost(const population_list_t *list, const run_t *run, job_cost_t *cost)
{
    double pair_count = 0, count = (double)list->count;
    for (size_t p = 0; p < list->count; p++)
        pair_count += (double)min_size(list->individual_count[p], PAIRS_PER_BLOCK);
    double concurrent_pairs = pair_count * fmin((double)run->threads / count, 1);
    if (list->count == 2) {
        double cross_count =
            (double)cross_count_pairs(list->individual_count[0], list->individual_count[1]);
        pair_count += cross_count;
        concurrent_pairs = fmax(concurrent_pairs, cross_count);
    }
    double pairs_in_one_fit = (double)min_size(run->cohort.individual_count, PAIRS_PER_BLOCK);
    cost->cpu_seconds *= pair_count / pairs_in_one_fit;
    cost->cpu_seconds += (POPULATION_SECONDS + history_estimate_seconds(run->spec)) * count;
    cost->memory_bytes =
        (uint64_t)((double)cost->memory_bytes * fmax(concurrent_pairs / pairs_in_one_fit, 1));
    cost->memory_bytes += POPULATION_BYTES * list->count;
    if (list->source != POPULATIONS_PER_SAMPLE && list->count <= SPLITS_MAX_POPULATIONS) {
        cost->cpu_seconds += PAIR_SECONDS * count * (count - 1) / 2;
        cost->memory_bytes += sizeof(pair_moments_t) * list->count * list->count;
    }
}

static status_t screen_population(void *context, run_t *run, size_t index, error_info_t *error)
{
    study_t *self = context;
    if (self->list->individual_count[index] == 0)
        return set_error(error, ERR_INPUT,
                         "it needs at least one diploid sample, or two haploid ones");
    return age_classes_screen(&self->classes[index], run, &run->cohort,
                              self->list->individual[index], self->list->individual_count[index],
                              error);
}

static status_t derive_grid(void *context, run_t *run, size_t index, error_info_t *error)
{
    study_t *self = context;
    return age_classes_derive_grid(&self->classes[index], run, &self->view, &self->grid[index],
                                   error);
}

/* The grid that starts earlier, in the units of the mean heterozygosity. */
static void share_grids(grid_t grid[2])
{
    grid_t shared = grid[grid[1].edge[1] < grid[0].edge[1]];
    shared.unit_gen = (grid[0].unit_gen + grid[1].unit_gen) / 2;
    if (shared.unit_bp > 0)
        shared.unit_bp = 2 / (1 / grid[0].unit_bp + 1 / grid[1].unit_bp);
    grid[0] = grid[1] = shared;
}

static status_t fit_population(void *context, run_t *run, size_t index, error_info_t *error)
{
    study_t *self = context;
    const age_classes_t *classes = &self->classes[index];
    json_t *samples = json_array();
    for (const age_class_t *each = classes->item; each < classes->item + classes->count; each++)
        for (size_t i = 0; i < each->selection.retained_count; i++)
            document_append(&samples, document_from_text(
                                          self->view.individual[each->selection.retained[i]].name));
    TRY(document_set(run->result, "samples", samples, error));
    char stage[32];
    snprintf(stage, sizeof stage, "population %zu", index + 1);
    fit_request_t request = age_class_make_request(&classes->item[0], run, &self->view, stage);
    request.grid = &self->grid[index];
    return history_stage_fit(run, &request, classes, 1, error);
}

static status_t fit_histories(study_t *self, run_t *run, error_info_t *error)
{
    const population_list_t *list = self->list;
    TRY(subrun_set_init(&self->subruns, run, list->name, list->count, error));
    TRY(subrun_set_run(&self->subruns, SCREENING_FRACTION, screen_population, self, error));
    const subrun_t *subrun = self->subruns.item;
    for (size_t p = 0; p < list->count; p++)
        if (subrun[p].status != STATUS_OK)
            self->classes[p].count = 0;
    TRY(age_classes_init_view(&self->view, &run->cohort, self->classes, list->count, error));
    TRY(subrun_set_run(&self->subruns, 0, derive_grid, self, error));
    if (list->count == 2 && list->source != POPULATIONS_PER_SAMPLE &&
        subrun[0].status == STATUS_OK && subrun[1].status == STATUS_OK)
        share_grids(self->grid);
    TRY(subrun_set_run(&self->subruns,
                       list->source == POPULATIONS_PER_SAMPLE ? 1 : HISTORIES_FRACTION,
                       fit_population, self, error));
    subrun_set_join(&self->subruns);
    return STATUS_OK;
}

static status_t describe_failures(const study_t *self, run_t *run, error_info_t *error)
{
    json_t *failures = json_array();
    for (size_t p = 0; p < self->list->count; p++) {
        const subrun_t *subrun = &self->subruns.item[p];
        if (subrun->status == STATUS_OK)
            continue;
        findings_t findings = {};
        findings_add(&findings, "population_failed", "This population was not fitted: %s.",
                     subrun->error.message);
        findings_append(&run->findings, &findings, self->list->name[p]);
        findings_free(&findings);
        document_append(&failures, json_pack("{ss so}", "name", self->list->name[p], "error",
                                             document_from_text(subrun->error.message)));
    }
    return document_set(run->result, "failed_populations", failures, error);
}

/* The times about which every population informs. */
static json_t *intersect_informative_ranges(const json_t *populations)
{
    double from_gen = 0, to_gen = INFINITY;
    for (size_t p = 0; p < json_array_size(populations); p++) {
        const json_t *range =
            json_object_get(json_array_get(populations, p), "informative_generations");
        from_gen = fmax(from_gen, json_number_value(json_object_get(range, "from")));
        to_gen = fmin(to_gen, json_number_value(json_object_get(range, "to")));
    }
    return json_pack("{sf sf}", "from", from_gen, "to", fmax(from_gen, to_gen));
}

/* A job that named no populations keeps every member of a single fit, from the largest group. */
static status_t describe_first(run_t *run, const population_list_t *list, error_info_t *error)
{
    const json_t *populations = json_object_get(run->result, "populations");
    json_t *first = json_array_get(populations, 0);
    if (list->source == POPULATIONS_FOUND) {
        if (json_object_update(run->result, first) != 0)
            return set_memory_error(error);
        json_object_del(run->result, "name");
        json_object_del(run->result, "samples");
        return STATUS_OK;
    }
    TRY(document_set(run->result, "history", json_incref(json_object_get(first, "history")),
                     error));
    return document_set(run->result, "informative_generations",
                        intersect_informative_ranges(populations), error);
}

static status_t describe_study(const study_t *self, run_t *run, error_info_t *error)
{
    fitted_population_t *fitted = arena_array(&run->arena, fitted_population_t, self->list->count);
    if (fitted == nullptr)
        return set_memory_error(error);
    size_t fitted_count = 0;
    json_t *populations = json_array();
    for (size_t p = 0; p < self->list->count; p++) {
        const run_t *subrun = &self->subruns.item[p].run;
        if (self->subruns.item[p].status != STATUS_OK)
            continue;
        document_append(&populations, json_incref(subrun->result));
        fitted[fitted_count++] = (fitted_population_t){self->list->name[p], &self->classes[p],
                                                       &subrun->summary, &subrun->history};
    }
    TRY(document_set(run->result, "populations", populations, error));
    const subrun_t *first = self->subruns.item;
    if (fitted_count == 0)
        return set_error(error, first->status, "no population can be fitted; %s: %s",
                         self->list->name[0], first->error.message);
    TRY(describe_failures(self, run, error));
    TRY(describe_first(run, self->list, error));
    bool has_splits = self->list->source != POPULATIONS_PER_SAMPLE;
    return splits_describe(run, &self->view, fitted, has_splits ? fitted_count : 0, error);
}

status_t populations_fit(const population_list_t *list, run_t *run, error_info_t *error)
{
    study_t self = {list, .classes = arena_array(&run->arena, age_classes_t, list->count),
                    .grid = arena_array(&run->arena, grid_t, list->count)};
    status_t status =
        run->arena.failed ? set_memory_error(error) : fit_histories(&self, run, error);
    if (status == STATUS_OK)
        status = describe_study(&self, run, error);
    subrun_set_free(&self.subruns);
    cohort_free(&self.view);
    return status;
}
