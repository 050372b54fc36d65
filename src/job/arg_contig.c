#include "job/arg_contig.h"

#include "arg/consensus.h"
#include "arg/parsimony.h"

/* The fraction of a contig's time that threading takes, for progress. */
static constexpr double THREADING_FRACTION = 0.8;
static constexpr size_t CALLS_PER_POLL = 1 << 22;

typedef struct {
    const arg_request_t *request;
    site_range_t reported;
    size_t flank_sites; /* before the reported ones */
    arg_sites_t sites;
    neighbor_index_t neighbors;
    arg_model_t model;
    arg_t draw[MAX_POOLED_DRAWS], consensus;
    site_summary_t *summary; /* [reported.count] */
    arena_t arena;
} contig_job_t;

size_t arg_count_pooled_draws(size_t stored_draws)
{
    return min_size(max_size(stored_draws, MIN_POOLED_DRAWS), MAX_POOLED_DRAWS);
}

static status_t build_model(contig_job_t *self, error_info_t *error)
{
    const arg_request_t *request = self->request;
    const contig_t *contig = &request->cohort->contig[self->reported.contig];
    const site_range_t range = panel_widen(request->panel, self->reported, ARG_FLANK_SITES);
    self->flank_sites = self->reported.first - range.first;
    self->model = (arg_model_t){.sites = &self->sites,
                                .neighbors = &self->neighbors,
                                .grid = &request->grid,
                                .sample_age = request->sample_age,
                                .start = contig->start,
                                .end = contig->end,
                                .threads = request->threads,
                                .monitor = request->monitor};
    TRY(arg_sites_init(&self->sites, request->panel, range, request->observation, request->monitor,
                       error));
    return neighbor_index_init(&self->neighbors, &self->sites, &self->arena, request->monitor,
                               error);
}

/* Replaces self->draw by the draws [first, first + count), and stores those that are requested. */
static status_t sample_draws(contig_job_t *self, size_t first, size_t count, error_info_t *error)
{
    const arg_request_t *request = self->request;
    for (size_t i = 0; i < count; i++)
        arg_free(&self->draw[i]);
    const uint64_t first_stream = self->reported.contig * ARCHIVE_MAX_DRAWS + first;
    TRY(arg_sample_draws(&self->model, request->seed, first_stream, count, self->draw,
                         THREADING_FRACTION, error));
    for (size_t i = 0; i < count && first + i < request->stored_draws; i++) {
        TRY(archive_write_arg(request->archive, (int)(first + i), &self->draw[i], error));
        TRY(monitor_progress(request->monitor, "threading", THREADING_FRACTION, error));
    }
    return STATUS_OK;
}

static void load_calls(const cohort_t *cohort, size_t site, int8_t *call, size_t allele_count[2])
{
    allele_count[0] = allele_count[1] = 0;
    for (size_t h = 0; h < 2 * cohort->individual_count; h++) {
        call[h] = get_signed_call(cohort->allele, cohort->missing, h * cohort->row_words, site);
        allele_count[call[h] > 0] += call[h] != 0;
    }
}

/* `summary` is nullptr for a site that does not segregate. */
static archive_site_t describe_site(const cohort_t *cohort, size_t site,
                                    const size_t allele_count[2], const site_summary_t *summary)
{
    archive_site_t record = {.position = cohort->position[site],
                             .ancestral_allele = allele_count[1] > 0};
    if (summary != nullptr) {
        record.ancestral_allele = !summary->age.alt_is_derived;
        record.median = summary->age.median;
        record.lower = summary->age.lower;
        record.upper = summary->age.upper;
        record.root_gen = summary->root_gen;
        record.pairwise_gen = summary->pairwise_gen;
    }
    if (cohort->ancestral_known != nullptr && bits_get(cohort->ancestral_known, site)) {
        record.is_ancestral_known = true;
        record.ancestral_allele = bits_get(cohort->ancestral_is_alt, site);
    }
    record.derived_count = (uint16_t)allele_count[!record.ancestral_allele];
    return record;
}

static size_t count_trees(tree_cursor_t *cursor, const arg_t *arg)
{
    size_t count = 1;
    for (tree_cursor_reset(cursor, arg); cursor->end != UINT32_MAX; count++)
        tree_cursor_seek(cursor, cursor->end);
    return count;
}

/* Stores every site of the region, and counts those that the consensus explains badly. */
static status_t store_sites(contig_job_t *self, arg_contig_stats_t *stats, error_info_t *error)
{
    const arg_request_t *request = self->request;
    const cohort_t *cohort = request->cohort;
    const contig_t *contig = &cohort->contig[self->reported.contig];
    const size_t n = self->sites.haplotype_count, call_bytes = archive_count_call_bytes(n);
    archive_site_t *record = arena_array(&self->arena, archive_site_t, contig->site_count);
    uint8_t *packed = arena_alloc(&self->arena, contig->site_count, call_bytes);
    int8_t *call = arena_array(&self->arena, int8_t, n);
    tree_cursor_t cursor = tree_cursor_create(&self->arena, n);
    local_tree_t tree = local_tree_create(&self->arena, n, request->sample_age);
    placement_t placement = placement_create(&self->arena, n);
    if (self->arena.failed)
        return set_memory_error(error);
    *stats = (arg_contig_stats_t){.tree_count = count_trees(&cursor, &self->consensus)};
    tree_cursor_reset(&cursor, &self->consensus);
    local_tree_build(&tree, &cursor);
    const uint32_t *reported_position = request->panel->position + self->reported.first;
    for (size_t i = 0, next = 0; i < contig->site_count; i++) {
        const size_t site = contig->first_site + i;
        /* The panel also has the sites between two ranges of the region. */
        while (next + 1 < self->reported.count && reported_position[next] < cohort->position[site])
            next++;
        const bool segregates = reported_position[next] == cohort->position[site];
        size_t allele_count[2];
        load_calls(cohort, site, call, allele_count);
        archive_pack_calls(call, n, packed + i * call_bytes);
        record[i] =
            describe_site(cohort, site, allele_count, segregates ? &self->summary[next] : nullptr);
        if (segregates) {
            stats->site_count++;
            stats->ignored_sites += bits_get(self->sites.ignored, self->flank_sites + next);
            local_tree_seek(&tree, &cursor, record[i].position - 1);
            placement_compute(&placement, &tree, call, record[i].ancestral_allele, true);
            stats->multiple_mutation_sites += placement.count > 1;
        }
        if (i % divide_up(CALLS_PER_POLL, n) == 0)
            TRY(monitor_progress(request->monitor, "consensus", 1, error));
    }
    return archive_write_sites(request->archive, contig, record, packed, error);
}

static status_t infer_and_store(contig_job_t *self, arg_contig_stats_t *stats, error_info_t *error)
{
    const arg_request_t *request = self->request;
    const size_t pooled = arg_count_pooled_draws(request->stored_draws);
    const size_t site_count = self->reported.count;
    TRY(build_model(self, error));
    self->summary = arena_array(&self->arena, site_summary_t, site_count);
    if (self->summary == nullptr)
        return set_memory_error(error);
    /* The pooled draws come last, so that they are the ones in memory. */
    for (size_t first = pooled; first < request->stored_draws; first += pooled)
        TRY(sample_draws(self, first, min_size(pooled, request->stored_draws - first), error));
    TRY(sample_draws(self, 0, pooled, error));
    TRY(arg_build_consensus(&self->model, self->draw, pooled, self->flank_sites, site_count,
                            THREADING_FRACTION, &self->consensus, self->summary, error));
    TRY(archive_write_arg(request->archive, CONSENSUS, &self->consensus, error));
    return store_sites(self, stats, error);
}

status_t arg_infer_contig(const arg_request_t *request, site_range_t reported,
                          arg_contig_stats_t *stats, error_info_t *error)
{
    contig_job_t self = {.request = request, .reported = reported};
    const status_t status = infer_and_store(&self, stats, error);
    for (size_t i = 0; i < MAX_POOLED_DRAWS; i++)
        arg_free(&self.draw[i]);
    arg_free(&self.consensus);
    arg_sites_free(&self.sites);
    arena_free(&self.arena);
    return status;
}
