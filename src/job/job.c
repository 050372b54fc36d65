#include "job/job.h"

#include <cblas.h>
#include <string.h>

#include "base/isa.h"
#include "cohort/map_check.h"
#include "export/export.h"
#include "job/kind.h"
#include "likelihood/linkage_stats.h"
#include "likelihood/pairs.h"
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"
#include "stages/history.h"
#include "stages/history_stage.h"
#include "stages/inputs.h"
#include "stages/inspect.h"
#include "stages/screening_stage.h"

/* Of the progress of a job that goes on to use the history. */
static constexpr double HISTORY_FRACTION = 0.15;

/* The search for relatives is quadratic in the sample size. */
static constexpr double SECONDS_PER_INDIVIDUAL_PAIR = 5e-7;

typedef struct {
    run_t run;
    inputs_t inputs;
    cohort_t unrestricted;  /* not cut to the region: for the fit, and then for the kind */
    json_t *spec;           /* the host's, with what an earlier fit supplies */
    json_t *earlier_result; /* that fit's result, or nullptr */
    const job_kind_t *kind;
} job_t;

#define JOB_KIND_ADDRESS(constant, name, ...) &name##_kind,

const job_kind_t *job_get_kind(job_kind_index_t index)
{
    static const job_kind_t *const kinds[] = {JOB_KIND_TABLE(JOB_KIND_ADDRESS)};
    return kinds[index];
}

const job_kind_t *job_get_spec_kind(const json_t *spec)
{
    return job_get_kind((job_kind_index_t)spec_get_choice(spec, "kind"));
}

static bool fits_first(const job_t *self)
{
    return self->earlier_result == nullptr && self->kind->needs_history;
}

/* A job that decodes a region still fits its history to everything. */
static bool fits_beyond_region(const job_t *self)
{
    return fits_first(self) && self->inputs.request.region != nullptr;
}

static const cohort_t *get_history_cohort(const job_t *self)
{
    return fits_beyond_region(self) ? &self->unrestricted : &self->run.cohort;
}

/* The earlier fit's scale is the default, and the fit is brought to any other that is given. */
static status_t read_earlier(job_t *self, error_info_t *error)
{
    const char *name = spec_get_text(self->spec, "fit");
    status_t status = document_load(&self->earlier_result, name, error);
    if (status == STATUS_OK)
        status = result_rescale_to(self->earlier_result, self->spec, error);
    if (status == ERR_INPUT && error->field[0] == '\0')
        return reject_option(error, "fit", "%s", error->message);
    TRY(status);
    static const char *const scales[] = {"mutation_rate", "generation_time"};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        json_t *value = json_object_get(json_object_get(self->earlier_result, "spec"), scales[i]);
        if (value != nullptr)
            TRY(document_set(self->spec, scales[i], json_incref(value), error));
    }
    return history_stage_reuse(&self->run, self->earlier_result, error);
}

static status_t build_cohort(const job_t *self, cohort_t *cohort, const char *region,
                             findings_t *findings, error_info_t *error)
{
    cohort_request_t request = self->inputs.request;
    request.region = region;
    request.assume_markers =
        self->kind == &fit_kind && spec_get(self->spec, "mutation_rate") == nullptr;
    request.accept_markers |=
        self->kind == &roh_kind || (self->kind == &fit_kind && spec_has_recombination(self->spec));
    cohort_free(cohort);
    return cohort_build(cohort, &request, findings, error);
}

/* The constants are rough: ten passes at 100 ns a site, and the fixed work of a fit. */
static job_cost_t estimate_history_cost(const job_t *self)
{
    const cohort_t *cohort = get_history_cohort(self);
    uint64_t sites = 0;
    for (size_t i = 0; i < cohort->individual_count; i++)
        sites += cohort->individual[i].heterozygous_sites;
    sites = sites * PAIRS_PER_BLOCK / max_size(cohort->individual_count, PAIRS_PER_BLOCK);
    uint64_t cohort_bytes = cohort->site_count * (sizeof(uint32_t) + cohort->individual_count / 2);
    job_cost_t cost = {.memory_bytes = self->inputs.file_bytes + cohort_bytes + (32U << 20)};
    if (self->earlier_result == nullptr) {
        cost.memory_bytes +=
            8 * sites + linkage_stats_estimate_bytes(cohort->individual_count, self->run.threads);
        cost.cpu_seconds = 0.1 + 1e-6 * (double)sites + history_estimate_seconds(self->spec);
        double individual_count = (double)cohort->individual_count;
        cost.cpu_seconds += SECONDS_PER_INDIVIDUAL_PAIR * individual_count * individual_count / 2;
    }
    return cost;
}

/* Reads the inputs, and makes every refusal that needs no fit. job_close() is safe afterwards. */
static status_t job_open(job_t *self, const json_t *spec, const job_host_t *host, job_cost_t *cost,
                         error_info_t *error)
{
    *self = (job_t){.spec = json_deep_copy(spec), .kind = job_get_spec_kind(spec)};
    run_t *run = &self->run;
    run_init(run, self->spec, host);
    if (run->result == nullptr)
        return set_memory_error(error);
    run_begin_stage(run, self->kind->needs_history ? 0.05 : 0.2);
    TRY(monitor_progress(&run->monitor, "reading", 0, error));
    if (spec_get(spec, "fit") != nullptr)
        TRY(read_earlier(self, error));
    double flank_bp =
        self->earlier_result != nullptr ? REGION_FLANK_UNITS * run->summary.grid.unit_bp : 0;
    TRY(inputs_read(&self->inputs, self->spec, flank_bp, run->threads, error));
    run->map_count = self->inputs.map_count;
    run->genetic_map = self->inputs.map;
    run->populations = self->inputs.populations;
    bool is_beyond_region = fits_beyond_region(self);
    TRY(build_cohort(self, &run->cohort, self->inputs.request.region,
                     is_beyond_region ? nullptr : &run->findings, error));
    TRY(cohort_check_maps(&run->cohort, run->genetic_map, run->map_count, error));
    if (is_beyond_region)
        TRY(build_cohort(self, &self->unrestricted, nullptr, &run->findings, error));
    *cost = estimate_history_cost(self);
    return self->kind->validate(run, cost, error);
}

static void job_close(job_t *self)
{
    run_free(&self->run);
    cohort_free(&self->unrestricted);
    inputs_free(&self->inputs);
    json_decref(self->earlier_result);
    json_decref(self->spec);
}

/* The contigs are asked for by name, since otherwise a sex chromosome would be left out. */
static status_t build_whole_contigs(job_t *self, error_info_t *error)
{
    run_t *run = &self->run;
    size_t size = 1;
    for (size_t c = 0; c < run->cohort.contig_count; c++)
        size += strlen(run->cohort.contig[c].name) + 1;
    char *names = arena_array(&run->arena, char, size), *end = names;
    if (names == nullptr)
        return set_memory_error(error);
    for (size_t c = 0; c < run->cohort.contig_count; c++)
        end += sprintf(end, "%s,", run->cohort.contig[c].name);
    run->whole = &self->unrestricted;
    return build_cohort(self, &self->unrestricted, names, nullptr, error);
}

static status_t run_stages(job_t *self, error_info_t *error)
{
    run_t *run = &self->run;
    TRY(document_set(run->result, "data", inspect_cohort(get_history_cohort(self)), error));
    TRY(monitor_progress(&run->monitor, "reading", 1, error));
    if (fits_first(self))
        TRY(screening_stage_fit_cohort(run, get_history_cohort(self), HISTORY_FRACTION, error));
    if (self->kind->reads_beyond_region && self->inputs.request.region != nullptr)
        TRY(build_whole_contigs(self, error));
    run_begin_remaining(run);
    return self->kind->run(run, error);
}

static status_t finish_result(run_t *run, error_info_t *error)
{
    if (run->trace_failed)
        return set_memory_error(error);
    TRY(document_set(run->result, "findings", inspect_findings(&run->findings), error));
    return document_set(run->result, "machine",
                        json_pack("{ss ss}", "instruction_set", isa_get_name(isa_get_best()),
                                  "openblas_kernel", openblas_get_corename()),
                        error);
}

status_t job_run(const json_t *spec, const job_host_t *host, json_t **result, error_info_t *error)
{
    job_t job;
    job_cost_t cost;
    status_t status = job_open(&job, spec, host, &cost, error);
    if (status == STATUS_OK && host->on_checked != nullptr)
        host->on_checked(host->context, &cost);
    if (status == STATUS_OK)
        status = run_stages(&job, error);
    if (status == STATUS_OK)
        status = finish_result(&job.run, error);
    *result = status == STATUS_OK ? json_incref(job.run.result) : nullptr;
    job_close(&job);
    return status;
}
