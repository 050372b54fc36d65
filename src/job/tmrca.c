/* The tmrca job: coalescence times of pairs along the genome (schemas/tmrca.json). */
#include <math.h>
#include <string.h>

#include "job/kind.h"
#include "job/tmrca_pairs.h"
#include "spec/document.h"
#include "spec/options.h"
#include "spec/spec.h"
#include "stages/inputs.h"
#include "table/writer.h"
#include "tmrca/exact.h"
#include "tmrca/flow.h"
#include "tmrca/rate_estimate.h"

static constexpr int DEFAULT_WINDOW_BP = 10000;
static constexpr double YOUNG_FRACTION = 0.05;

static_assert(DECODE_PAIRS % TABLE_GROUP == 0, "a chunk must hold whole groups of the table");

/* ---- what is asked for ---- */

static rows_t get_contig_rows(const cohort_t *cohort, const contig_t *contig, uint32_t stride)
{
    if (stride > 0)
        return rows_at_stride(contig->start, contig->end, stride);
    return (rows_t){.count = contig->site_count, .listed = cohort->position + contig->first_site};
}

/* All but `young_gen`, which needs the history. */
static status_t make_layout(table_layout_t *layout, run_t *run, error_info_t *error)
{
    const cohort_t *cohort = &run->cohort;
    pair_list_t pairs;
    TRY(pair_list_read(&pairs, run, error));
    rows_t *rows = arena_array(&run->arena, rows_t, cohort->contig_count);
    if (rows == nullptr)
        return set_memory_error(error);
    size_t stride = spec_get_size(run->spec, "stride"), row_count = 0;
    for (size_t c = 0; c < cohort->contig_count; c++) {
        rows[c] = get_contig_rows(cohort, &cohort->contig[c], (uint32_t)stride);
        row_count += rows[c].count;
    }
    if (row_count == 0)
        return reject_option(error, "stride",
                             "the data hold no %s, so the table would be empty; %s",
                             stride > 0 ? "position that is a multiple of it" : "variant site",
                             stride > 0 ? "lower it" : "give a stride such as 1000");
    size_t window_bp = spec_get_size(run->spec, "window");
    *layout = (table_layout_t){
        .kind = TABLE_TMRCA,
        .cohort = cohort,
        .rows = rows,
        .series_count = pairs.count,
        .pair = pairs.pair,
        .window_bp = (uint32_t)(window_bp > 0 ? window_bp : max_size(DEFAULT_WINDOW_BP, stride)),
        .summary_only = spec_get_flag(run->spec, "summary_only"),
    };
    return STATUS_OK;
}

/* One map for each contig, or nullptr if none was given. */
static status_t find_given_maps(run_t *run, const genetic_map_t **result, error_info_t *error)
{
    *result = nullptr;
    if (run->map_count == 0)
        return STATUS_OK;
    genetic_map_t *map = arena_array(&run->arena, genetic_map_t, run->cohort.contig_count);
    if (map == nullptr)
        return set_memory_error(error);
    for (size_t c = 0; c < run->cohort.contig_count; c++)
        TRY(genetic_map_find(&map[c], run->genetic_map, run->map_count, run->cohort.contig[c].name,
                             error));
    *result = map;
    return STATUS_OK;
}

static status_t validate_tmrca(run_t *run, job_cost_t *cost, error_info_t *error)
{
    table_layout_t layout;
    uint64_t bytes;
    if (spec_get(run->spec, "heterozygosity") != nullptr && !spec_is(run->spec, "method", "flow"))
        return reject_option(error, "heterozygosity", "only the method flow uses it");
    TRY(make_layout(&layout, run, error));
    const genetic_map_t *map;
    TRY(find_given_maps(run, &map, error));
    TRY(table_check(&layout, &bytes, error));

    /* A pair costs a step for each row and, at a human's diversity, for each kilobase. */
    const double step_seconds = spec_is(run->spec, "method", "flow") ? 1e-8 : 1e-7;
    const uint64_t thread_bytes = 16 << 20;
    for (size_t c = 0; c < run->cohort.contig_count; c++) {
        const contig_t *contig = &run->cohort.contig[c];
        double steps = (double)layout.rows[c].count + (contig->end - contig->start) / 1e3;
        cost->cpu_seconds += step_seconds * steps * (double)layout.series_count;
    }
    cost->memory_bytes += run->threads * thread_bytes + 2 * layout.series_count * sizeof(pair_t);
    cost->table_bytes += bytes;
    return STATUS_OK;
}

/* ---- decoding ---- */

static status_t write_chunk(void *table, const decode_chunk_t *chunk, const float *value,
                            error_info_t *error)
{
    table_tile_t tile = {.contig = chunk->contig,
                         .first_row = chunk->first_row,
                         .row_count = chunk->row_count,
                         .first_series = chunk->first_pair,
                         .series_count = chunk->pair_count,
                         .stride = DECODE_PAIRS,
                         .value = value};
    return table_write(table, &tile, error);
}

static double get_heterozygosity(const run_t *run)
{
    double given = spec_get_number(run->spec, "heterozygosity");
    if (given > 0)
        return given;
    const cohort_t *cohort = &run->cohort;
    double seen_fraction = 0;
    for (size_t i = 0; i < cohort->individual_count; i++)
        seen_fraction += (1 - cohort->individual[i].missed_rate) / (double)cohort->individual_count;
    return observation_correct_heterozygosity(&run->summary.observation,
                                              1 / (run->summary.grid.unit_bp * seen_fraction));
}

/* A contig's fraction of the region, with a flank on each side, so that a position's times do not
 * depend on where the region was cut. */
static cohort_range_t add_flanks(const run_t *run, size_t contig)
{
    const contig_t *part = &run->cohort.contig[contig], *all = &run->whole->contig[contig];
    double flank_bp = REGION_FLANK_UNITS * run->summary.grid.unit_bp;
    return (cohort_range_t){contig, (uint32_t)fmax(part->start - flank_bp, all->start),
                            (uint32_t)fmin(part->end + flank_bp, all->end)};
}

/* Sets `*map_source` to the result's `recombination_map`. */
static status_t decode_pairs(run_t *run, const table_layout_t *layout, table_writer_t *table,
                             const char **map_source, error_info_t *error)
{
    cohort_range_t *range = arena_array(&run->arena, cohort_range_t, run->cohort.contig_count);
    if (range == nullptr)
        return set_memory_error(error);
    for (size_t c = 0; c < run->cohort.contig_count; c++)
        range[c] = add_flanks(run, c);
    decode_request_t request = {.cohort = run->whole,
                                .range_count = run->cohort.contig_count,
                                .range = range,
                                .rows = layout->rows,
                                .pair_count = layout->series_count,
                                .pair = layout->pair,
                                .deliver = write_chunk,
                                .context = table,
                                .threads = run->threads,
                                .monitor = &run->monitor};
    double mutation_rate = spec_get_number(run->spec, "mutation_rate");
    exact_model_t model = {&run->summary.grid, &run->history,
                           run->recombination_rate / mutation_rate, run->summary.observation};
    TRY(find_given_maps(run, &request.map, error));
    *map_source = "given";
    if (request.map != nullptr) {
        /* The ramps stand for hotspots, which the map now supplies. */
        memset(model.observation.recombination_ramp, 0,
               sizeof model.observation.recombination_ramp);
    } else {
        TRY(estimate_genetic_maps(&request.map, &model, &request, &run->arena, error));
        *map_source = request.map != nullptr ? "estimated" : "uniform";
    }
    if (!spec_is(run->spec, "method", "flow"))
        return exact_decode(&model, &request, error);
    flow_model_t flow = flow_model_make(get_heterozygosity(run), mutation_rate,
                                        run->recombination_rate, &model.observation);
    return flow_decode(&flow, &request, error);
}

static status_t describe_result(run_t *run, table_writer_t *table, const char *map_source,
                                error_info_t *error)
{
    json_t *member = json_pack("{ss sf sf ss}", "method", spec_get_text(run->spec, "method"),
                               "heterozygosity", get_heterozygosity(run), "recombination_rate",
                               run->recombination_rate, "recombination_map", map_source);
    TRY(document_set(run->result, "tmrca", member, error));
    return table_finish(table, member, error);
}

static status_t run_tmrca(run_t *run, error_info_t *error)
{
    table_layout_t layout;
    TRY(make_layout(&layout, run, error));
    double young_gen = spec_get_number(run->spec, "young_threshold");
    layout.young_gen =
        young_gen > 0 ? young_gen : history_invert_hazard(&run->history, -log1p(-YOUNG_FRACTION));

    table_writer_t *table;
    const char *map_source = nullptr;
    status_t status = table_create(&table, run->host->table_path, &layout, error);
    if (status == STATUS_OK)
        status = decode_pairs(run, &layout, table, &map_source, error);
    if (status == STATUS_OK)
        status = describe_result(run, table, map_source, error);
    table_writer_free(table);
    return status;
}

const job_kind_t tmrca_kind = {
    .summary = "Decode the coalescence times of pairs along the genome",
    .outputs = OUTPUT_TABLE | OUTPUT_WINDOW_SUMMARY,
    .needs_history = true,
    .reads_beyond_region = true,
    .validate = validate_tmrca,
    .run = run_tmrca,
};
