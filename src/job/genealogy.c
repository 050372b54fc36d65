/* The genealogy job: each haplotype's closest relative (schemas/genealogy.json). */
#include <string.h>

#include "genealogy/exact.h"
#include "job/genealogy_describe.h"
#include "job/genealogy_plan.h"
#include "job/kind.h"
#include "spec/document.h"
#include "spec/spec.h"
#include "stages/history.h"

static constexpr double EXACT_TIME_FRACTION = 0.15; /* of decoding, for progress */

typedef struct {
    run_t *run;
    plan_t plan;
    table_writer_t *table;
    decoding_t decoding;
    json_t *result; /* the job's own member of the run's */

    posterior_t *posterior; /* these two only if the history trains */
    whitened_history_t *form;

    /* Only if plan_needs_exact_ages(): the exact posterior's rows, and the next to use. */
    float *exact_rows;
    size_t next_row;
} genealogy_t;

static status_t write_rows(void *context, size_t span, size_t first_row, size_t rows,
                           const float *value, error_info_t *error)
{
    const genealogy_t *self = context;
    const size_t n = self->plan.panel.haplotype_count;
    const table_tile_t tile = {.contig = self->plan.span[span].contig,
                               .first_row = first_row,
                               .row_count = rows,
                               .series_count = n,
                               .stride = n,
                               .value = value};
    return table_write(self->table, &tile, error);
}

static float *take_exact_rows(genealogy_t *self, size_t row_count)
{
    self->next_row += row_count;
    return self->exact_rows +
           (self->next_row - row_count) * COLUMNS * self->plan.panel.haplotype_count;
}

static status_t store_exact_rows(void *context, size_t, size_t, size_t rows, const float *value,
                                 error_info_t *)
{
    genealogy_t *self = context;
    memcpy(take_exact_rows(self, rows), value,
           rows * COLUMNS * self->plan.panel.haplotype_count * sizeof *value);
    return STATUS_OK;
}

/* Writes the network's parents and breakpoints beside the stored ages. */
static status_t merge_network_rows(void *context, size_t span, size_t first_row, size_t rows,
                                   const float *value, error_info_t *error)
{
    static const column_t network_column[] = {COLUMN_PARENT, COLUMN_PROBABILITY, COLUMN_BREAKPOINT};
    genealogy_t *self = context;
    const size_t n = self->plan.panel.haplotype_count;
    float *merged = take_exact_rows(self, rows);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < COUNT_OF(network_column); i++) {
            const size_t offset = (row * COLUMNS + network_column[i]) * n;
            memcpy(merged + offset, value + offset, n * sizeof *value);
        }
    return write_rows(context, span, first_row, rows, merged, error);
}

static status_t solve_exactly(const genealogy_t *self, const decoding_t *decoding,
                              double *ln_evidence, error_info_t *error)
{
    TRY(exact_threads_decode(decoding, ln_evidence, error));
    return document_set(self->result, "ln_evidence", document_from_number(*ln_evidence), error);
}

static status_t open_history(genealogy_t *self, error_info_t *error)
{
    run_t *run = self->run;
    run_begin_stage(run, 0.01);
    TRY(history_infer(&self->posterior, run, &run->summary, error));
    self->form = arena_array(&run->arena, whitened_history_t, 1);
    if (self->form == nullptr)
        return set_memory_error(error);
    return whitened_history_init(self->form, self->posterior, &run->summary, error);
}

static status_t train_network(genealogy_t *self, trained_t *trained, error_info_t *error)
{
    run_t *run = self->run;
    const double feedback = spec_get_number(run->spec, "feedback");
    if (feedback > 0)
        TRY(open_history(self, error));
    const training_request_t request = {.panel = &self->plan.panel,
                                        .history = &run->history,
                                        .shape = self->plan.shape,
                                        .max_steps = spec_get_size(run->spec, "steps"),
                                        .dropout = (float)spec_get_number(run->spec, "dropout"),
                                        .gumbel = spec_is(run->spec, "estimator", "gumbel"),
                                        .form = self->form,
                                        .feedback = feedback,
                                        .seed = run->seed,
                                        .threads = run->threads,
                                        .monitor = &run->monitor};
    const double seconds =
        training_estimate_seconds(request.shape, request.panel->haplotype_count, request.max_steps);
    run_begin_stage(run, seconds / (seconds + plan_estimate_decoding_seconds(&self->plan)));
    TRY(training_run(trained, &request, &run->arena, error));
    if (self->form == nullptr)
        return STATUS_OK;
    run->history = trained->history;
    posterior_shift(self->posterior, trained->history_shift);
    return history_describe(run->result, self->posterior, run->spec, error);
}

static status_t solve_by_network(genealogy_t *self, error_info_t *error)
{
    trained_t trained;
    TRY(train_network(self, &trained, error));
    decoding_t exact = self->decoding;
    exact.draw_count = 0;
    exact.deliver = nullptr;
    if (plan_needs_exact_ages(&self->plan)) {
        self->exact_rows =
            arena_alloc(&self->run->arena, plan_count_table_values(&self->plan), sizeof(float));
        if (self->exact_rows == nullptr)
            return set_memory_error(error);
        exact.deliver = store_exact_rows;
        self->decoding.deliver = merge_network_rows;
    }
    double ln_evidence;
    run_begin_stage(self->run, EXACT_TIME_FRACTION);
    TRY(solve_exactly(self, &exact, &ln_evidence, error));

    elbo_t elbo;
    self->next_row = 0;
    run_begin_stage(self->run, 1);
    TRY(network_decode(&trained.network, &self->decoding, self->plan.window_sites, &elbo, error));
    return document_set(self->result, "network", describe_network(&trained, &elbo, ln_evidence),
                        error);
}

static status_t prepare_decoding(genealogy_t *self, error_info_t *error)
{
    run_t *run = self->run;
    plan_t *plan = &self->plan;
    TRY(plan_init(plan, run, error));
    panel_set_rates(&plan->panel, &run->history, spec_get_number(run->spec, "mutation_rate"),
                    run->recombination_rate);
    plan->panel.observation = run->summary.observation;
    const size_t draws = spec_get_size(run->spec, "thread_draws");
    self->decoding =
        (decoding_t){.panel = &plan->panel,
                     .history = &run->history,
                     .span_count = plan->span_count,
                     .span = plan->span,
                     .deliver = write_rows,
                     .context = self,
                     .draw_count = draws,
                     .draw = draws_create(plan->panel.haplotype_count * draws, run->seed),
                     .threads = run->threads,
                     .monitor = &run->monitor};
    if (self->decoding.draw == nullptr)
        return set_memory_error(error);
    self->result =
        json_pack("{ss sI sI sf}", "posterior", spec_get_text(run->spec, "posterior"), "haplotypes",
                  (json_int_t)plan->panel.haplotype_count, "sites", (json_int_t)plan->row_count,
                  "branch_generations", plan->panel.unit_gen);
    TRY(document_set(run->result, "genealogy", self->result, error));
    return table_create(&self->table, run->host->table_path, &plan->layout, error);
}

static status_t infer_threads(genealogy_t *self, error_info_t *error)
{
    TRY(prepare_decoding(self, error));
    TRY(spec_is(self->run->spec, "posterior", "exact")
            ? solve_exactly(self, &self->decoding, &(double){}, error)
            : solve_by_network(self, error));
    if (self->decoding.draw_count > 0)
        TRY(document_set(self->result, "threads", describe_draws(&self->decoding), error));
    return table_finish(self->table, self->result, error);
}

static status_t run_genealogy(run_t *run, error_info_t *error)
{
    genealogy_t self = {.run = run};
    status_t status = infer_threads(&self, error);
    draws_free(self.decoding.draw, self.plan.panel.haplotype_count * self.decoding.draw_count);
    posterior_free(self.posterior);
    table_writer_free(self.table);
    plan_free(&self.plan);
    return status;
}

static status_t validate_genealogy(run_t *run, job_cost_t *cost, error_info_t *error)
{
    plan_t plan;
    status_t status = plan_init(&plan, run, error);
    if (status == STATUS_OK)
        status = plan_add_cost(&plan, run, cost, error);
    plan_free(&plan);
    return status;
}

const job_kind_t genealogy_kind = {
    .summary = "Infer each haplotype's closest relative along the genome",
    .outputs = OUTPUT_TABLE,
    .needs_history = true,
    .reads_beyond_region = true,
    .validate = validate_genealogy,
    .run = run_genealogy,
};
