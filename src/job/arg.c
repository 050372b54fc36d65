/* The arg job: an ancestral recombination graph of each contig, and the ages of its alleles. */
#include <math.h>

#include "arg/consensus.h"
#include "job/arg_contig.h"
#include "job/kind.h"
#include "spec/document.h"
#include "spec/spec.h"

/* For the cost estimate: the CPU time to thread one haplotype past one site, and to average one
 * pair there, and an upper bound on a draw's segments for each site. */
static constexpr double THREADING_SECONDS = 2e-7;
static constexpr double PAIR_SECONDS = 1e-10;
static constexpr double SEGMENTS_PER_SITE = 2;
static constexpr size_t CONSENSUS_DRAW_EQUIVALENTS = 8; /* the size of a consensus, in draws */

typedef struct {
    run_t *run;
    haplotype_panel_t panel;
    archive_writer_t archive;
} arg_job_t;

static status_t open_panel(arg_job_t *self, error_info_t *error)
{
    const run_t *run = self->run;
    TRY(panel_init(&self->panel, run->whole, ARG_MAX_HAPLOTYPES, error));
    if (run->map_count == 0)
        return STATUS_OK;
    return panel_set_maps(&self->panel, run->genetic_map, run->map_count, error);
}

static site_range_t find_reported_sites(const arg_job_t *self, size_t contig)
{
    const contig_t *region = &self->run->cohort.contig[contig];
    return panel_find_sites(&self->panel, contig, region->start, region->end);
}

static void estimate_cost(const arg_job_t *self, job_cost_t *cost)
{
    const run_t *run = self->run;
    const size_t n = self->panel.haplotype_count, stored = spec_get_size(run->spec, "arg_draws");
    const size_t pooled = arg_count_pooled_draws(stored);
    const size_t flank_sites = spec_get(run->spec, "region") != nullptr ? 2 * ARG_FLANK_SITES : 0;
    const size_t record_bytes = sizeof(archive_site_t) + archive_count_call_bytes(n);
    uint64_t max_contig_bytes = 0;
    for (size_t c = 0; c < run->cohort.contig_count; c++) {
        const size_t reported = find_reported_sites(self, c).count;
        if (reported == 0)
            continue;
        const size_t sites = reported + flank_sites;
        const uint64_t draw_bytes =
            (n + (size_t)(SEGMENTS_PER_SITE * (double)sites)) * sizeof(arg_segment_t);
        const uint64_t site_bytes = run->cohort.contig[c].site_count * record_bytes;
        const uint64_t worker_bytes =
            max_size(arg_estimate_sampler_bytes(n, sites) + 2 * draw_bytes,
                     arg_estimate_consensus_bytes(n, pooled));
        const uint64_t shared_bytes = (pooled + CONSENSUS_DRAW_EQUIVALENTS) * draw_bytes +
                                      site_bytes + sites * (n / 2 + 2 * sizeof(archive_site_t));
        max_contig_bytes = max_size(max_contig_bytes, shared_bytes + run->threads * worker_bytes);
        cost->table_bytes += (stored + CONSENSUS_DRAW_EQUIVALENTS) * draw_bytes + site_bytes;
        cost->cpu_seconds += THREADING_SECONDS * (double)(max_size(stored, pooled) * n * sites) +
                             PAIR_SECONDS * (double)(pooled * n * n * reported);
    }
    cost->memory_bytes += max_contig_bytes;
}

static status_t validate_arg(run_t *run, job_cost_t *cost, error_info_t *error)
{
    arg_job_t self = {.run = run};
    const status_t status = open_panel(&self, error);
    if (status == STATUS_OK)
        estimate_cost(&self, cost);
    panel_free(&self.panel);
    return status;
}

static status_t make_request(arg_job_t *self, arg_request_t *request, error_info_t *error)
{
    run_t *run = self->run;
    const size_t n = self->panel.haplotype_count;
    float *sample_age = arena_array(&run->arena, float, n);
    if (sample_age == nullptr)
        return set_memory_error(error);
    double max_age = 0;
    for (size_t h = 0; h < n; h++) {
        sample_age[h] = (float)run->cohort.individual[h / 2].age_gen;
        max_age = fmax(max_age, sample_age[h]);
    }
    panel_set_rates(&self->panel, &run->history, spec_get_number(run->spec, "mutation_rate"),
                    run->recombination_rate);
    *request = (arg_request_t){.panel = &self->panel,
                               .cohort = &run->cohort,
                               .sample_age = sample_age,
                               .grid = time_grid_create(&run->history, n, max_age),
                               .observation = &run->summary.observation,
                               .stored_draws = spec_get_size(run->spec, "arg_draws"),
                               .threads = run->threads,
                               .seed = run->seed,
                               .monitor = &run->monitor,
                               .archive = &self->archive};
    return archive_writer_open(&self->archive, run->host->table_path, &run->cohort, sample_age,
                               request->stored_draws, error);
}

/* Appends each contig that has a segregating site to `*contigs`, and adds to `total`. */
static status_t infer_contigs(arg_job_t *self, const arg_request_t *request, json_t **contigs,
                              arg_contig_stats_t *total, error_info_t *error)
{
    run_t *run = self->run;
    size_t remaining_sites = 0;
    for (size_t c = 0; c < run->cohort.contig_count; c++)
        remaining_sites += find_reported_sites(self, c).count;
    for (size_t c = 0; c < run->cohort.contig_count; c++) {
        const contig_t *contig = &run->cohort.contig[c];
        const site_range_t reported = find_reported_sites(self, c);
        if (reported.count == 0)
            continue;
        run_begin_stage(run, (double)reported.count / (double)remaining_sites);
        remaining_sites -= reported.count;
        arg_contig_stats_t stats;
        TRY(arg_infer_contig(request, reported, &stats, error));
        document_append(contigs,
                        json_pack("{so sI sI sI sI}", "name", document_from_text(contig->name),
                                  "from", contig->start + 1LL, "to", (json_int_t)contig->end,
                                  "sites", (json_int_t)stats.site_count, "trees",
                                  (json_int_t)stats.tree_count));
        total->site_count += stats.site_count;
        total->tree_count += stats.tree_count;
        total->multiple_mutation_sites += stats.multiple_mutation_sites;
        total->ignored_sites += stats.ignored_sites;
    }
    return STATUS_OK;
}

static status_t infer_args(arg_job_t *self, error_info_t *error)
{
    run_t *run = self->run;
    arg_request_t request;
    TRY(open_panel(self, error));
    TRY(make_request(self, &request, error));
    json_t *contigs = json_array();
    arg_contig_stats_t total = {};
    const status_t status = infer_contigs(self, &request, &contigs, &total, error);
    if (status != STATUS_OK) {
        json_decref(contigs);
        return status;
    }
    const size_t skipped = run->cohort.contig_count - json_array_size(contigs);
    if (skipped > 0)
        findings_add(&run->findings, "contigs_without_trees",
                     "%zu of %zu contigs have no site at which the chosen haplotypes differ, so "
                     "they have no trees.",
                     skipped, run->cohort.contig_count);
    json_t *result = json_pack(
        "{sI sI sI sI sI sI sf so}", "haplotypes", (json_int_t)self->panel.haplotype_count, "draws",
        (json_int_t)request.stored_draws, "pooled_draws",
        (json_int_t)arg_count_pooled_draws(request.stored_draws), "sites",
        (json_int_t)total.site_count, "ignored_sites", (json_int_t)total.ignored_sites, "trees",
        (json_int_t)total.tree_count, "multiple_mutation_fraction",
        (double)total.multiple_mutation_sites / (double)max_size(total.site_count, 1), "contigs",
        contigs);
    TRY(document_set(run->result, "arg", result, error));
    return archive_writer_finish(&self->archive, error);
}

static status_t run_arg(run_t *run, error_info_t *error)
{
    arg_job_t self = {.run = run};
    const status_t status = infer_args(&self, error);
    archive_writer_free(&self.archive);
    panel_free(&self.panel);
    return status;
}

const job_kind_t arg_kind = {
    .summary = "Infer an ancestral recombination graph for tskit, and allele ages",
    .outputs = OUTPUT_TABLE | OUTPUT_TREES,
    .needs_history = true,
    .reads_beyond_region = true,
    .validate = validate_arg,
    .run = run_arg,
};
