#include "job/genealogy_plan.h"

#include "genealogy/exact.h"
#include "genealogy/training.h"
#include "spec/spec.h"

/* Drawn threads go into the result document, where all haplotypes together take about one segment
 * for each site. */
static constexpr int MAX_DRAWN_SITES = 1000000;
static constexpr double EXACT_PAIR_SECONDS = 40e-9; /* for each site */
static constexpr uint64_t MAX_TAPE_BYTES = (uint64_t)4 << 30;

static status_t read_shape(plan_t *self, const json_t *spec, error_info_t *error)
{
    const encoder_shape_t shape = {.width = spec_get_size(spec, "width"),
                                   .heads = spec_get_size(spec, "heads"),
                                   .layers = spec_get_size(spec, "layers"),
                                   .window = spec_get_size(spec, "attention_window")};
    if (shape.width % NN_WIDTH_UNIT != 0)
        return set_field_error(error, ERR_INPUT, "width", "width must be a multiple of %d, not %zu",
                               NN_WIDTH_UNIT, shape.width);
    if (shape.width % shape.heads != 0)
        return set_field_error(error, ERR_INPUT, "heads",
                               "heads must divide width, and %zu does not divide %zu", shape.heads,
                               shape.width);
    if (spec_is(spec, "posterior", "exact") && spec_get_number(spec, "feedback") > 0)
        return set_field_error(error, ERR_INPUT, "feedback",
                               "feedback trains the history together with the network, so it needs "
                               "posterior network");
    self->shape = shape;
    return STATUS_OK;
}

static status_t list_spans(plan_t *self, const run_t *run, error_info_t *error)
{
    const cohort_t *cohort = &run->cohort;
    arena_t *arena = &self->panel.arena;
    rows_t *rows = arena_array(arena, rows_t, cohort->contig_count);
    self->span = arena_array(arena, site_range_t, cohort->contig_count);
    if (arena->failed)
        return set_memory_error(error);
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const contig_t *contig = &cohort->contig[c];
        const site_range_t span = panel_find_sites(&self->panel, c, contig->start, contig->end);
        if (span.count == 0)
            continue;
        rows[c] = (rows_t){.count = span.count, .listed = self->panel.position + span.first};
        self->span[self->span_count++] = span;
        self->row_count += span.count;
    }
    self->layout = (table_layout_t){.kind = TABLE_GENEALOGY,
                                    .cohort = cohort,
                                    .rows = rows,
                                    .series_count = self->panel.haplotype_count};
    return STATUS_OK;
}

status_t plan_init(plan_t *self, const run_t *run, error_info_t *error)
{
    *self = (plan_t){};
    TRY(read_shape(self, run->spec, error));
    TRY(panel_init(&self->panel, run->whole, PANEL_MAX_HAPLOTYPES, error));
    self->window_sites = network_choose_window_sites(self->panel.haplotype_count);
    if (run->map_count > 0)
        TRY(panel_set_maps(&self->panel, run->genetic_map, run->map_count, error));
    return list_spans(self, run, error);
}

void plan_free(plan_t *self)
{
    panel_free(&self->panel);
}

double plan_estimate_decoding_seconds(const plan_t *self)
{
    return (double)self->row_count *
           network_estimate_site_seconds(self->shape, self->panel.haplotype_count) / 2;
}

bool plan_needs_exact_ages(const plan_t *self)
{
    return self->panel.haplotype_count > MAX_TRAINING_HAPLOTYPES;
}

size_t plan_count_table_values(const plan_t *self)
{
    return self->row_count * COLUMNS * self->panel.haplotype_count;
}

static status_t add_network_cost(const plan_t *self, const run_t *run, job_cost_t *cost,
                                 error_info_t *error)
{
    const size_t n = self->panel.haplotype_count;
    const uint64_t tape_bytes = network_estimate_tape_bytes(self->shape, n, self->window_sites);
    if (tape_bytes > MAX_TAPE_BYTES)
        return set_field_error(
            error, ERR_LIMIT, "width",
            "this encoder would take %.0f GB on each thread, and the limit is %.0f; "
            "lower width or layers",
            (double)tape_bytes / (1 << 30), (double)MAX_TAPE_BYTES / (1 << 30));
    cost->memory_bytes += min_size(run->threads, NETWORK_MAX_TAPES) * tape_bytes;

    cost->cpu_seconds +=
        training_estimate_seconds(self->shape, n, spec_get_size(run->spec, "steps")) +
        plan_estimate_decoding_seconds(self);
    return STATUS_OK;
}

status_t plan_add_cost(const plan_t *self, const run_t *run, job_cost_t *cost, error_info_t *error)
{
    const size_t n = self->panel.haplotype_count, draws = spec_get_size(run->spec, "thread_draws");
    if (draws * self->row_count > MAX_DRAWN_SITES)
        return set_field_error(
            error, ERR_LIMIT, "thread_draws",
            "%zu draws of %zu sites pass the limit of %d drawn sites; ask for fewer "
            "draws, or a smaller region",
            draws, self->row_count, MAX_DRAWN_SITES);
    TRY(table_check(&self->layout, &cost->table_bytes, error));
    cost->cpu_seconds += EXACT_PAIR_SECONDS * (double)(n * n) * (double)self->row_count;
    if (!spec_is(run->spec, "posterior", "exact")) {
        TRY(add_network_cost(self, run, cost, error));
        if (!plan_needs_exact_ages(self))
            return STATUS_OK;
        cost->memory_bytes += plan_count_table_values(self) * sizeof(float);
    }
    size_t max_span_sites;
    decoding_count_sites(
        &(decoding_t){.panel = &self->panel, .span_count = self->span_count, .span = self->span},
        &max_span_sites);
    cost->memory_bytes += exact_threads_estimate_bytes(n, max_span_sites, run->threads);
    return STATUS_OK;
}
