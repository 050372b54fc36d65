#include "job/splits.h"

#include <string.h>

#include "base/parallel.h"
#include "demography/split/tree.h"
#include "job/cross_coalescence.h"
#include "screening/state.h"
#include "spec/document.h"

static constexpr double GENE_FLOW_THRESHOLD = 0.9; /* of its probability, for a finding */
static constexpr int PAIRS_PER_THREAD_BATCH = 4;   /* between checks for cancellation */
static constexpr double DIVERGENCE_FRACTION = 0.2; /* of the remaining work */

typedef struct {
    size_t first, second;
    pair_split_t split;
    bool used_haplotypes;
    status_t status;
    error_info_t error;
} population_pair_t;

typedef struct {
    const fitted_population_t *population;
    size_t population_count, pair_count;
    population_pair_t *pair; /* in the order of get_pair_index() */
    divergence_t divergence;
    size_t first_in_batch;
} splits_t;

/* The largest age class stands for a population. */
static const age_class_t *find_largest_class(const age_classes_t *classes)
{
    const age_class_t *largest = classes->item;
    for (size_t c = 1; c < classes->count; c++)
        if (classes->item[c].selection.retained_count > largest->selection.retained_count)
            largest = &classes->item[c];
    return largest;
}

/* The two are taken in the order of their names, so that swapping them changes nothing. */
static void estimate_pair(void *context, size_t index, size_t)
{
    splits_t *self = context;
    population_pair_t *pair = &self->pair[self->first_in_batch + index];
    bool swap = strcmp(self->population[pair->first].name, self->population[pair->second].name) > 0;
    size_t order[] = {swap ? pair->second : pair->first, swap ? pair->first : pair->second};
    const gaussian_likelihood_t *summary[2];
    double age_gen[2];
    for (size_t side = 0; side < 2; side++) {
        summary[side] = self->population[order[side]].summary;
        age_gen[side] = find_largest_class(self->population[order[side]].classes)->age_gen;
    }
    pair_moments_t moments;
    divergence_get_pair(&self->divergence, order[0], order[1], &moments);
    pair->status = pair_split_estimate(&pair->split, &moments, summary, age_gen, &pair->error);
}

static status_t estimate_pairs(splits_t *self, run_t *run, const cohort_t *view,
                               error_info_t *error)
{
    individual_set_t sets[SPLITS_MAX_POPULATIONS];
    for (size_t p = 0; p < self->population_count; p++) {
        const sample_selection_t *selection =
            &find_largest_class(self->population[p].classes)->selection;
        sets[p] = (individual_set_t){selection->retained_count, selection->retained};
        for (size_t q = p + 1; q < self->population_count; q++)
            self->pair[get_pair_index(self->population_count, p, q)] =
                (population_pair_t){.first = p, .second = q};
    }
    run_begin_stage(run, DIVERGENCE_FRACTION);
    TRY(divergence_init(&self->divergence, view, sets, self->population_count, run->threads,
                        &run->monitor, error));
    run_begin_stage(run, self->pair_count == 1 ? 0 : 1);
    size_t batch_size = PAIRS_PER_THREAD_BATCH * run->threads;
    for (; self->first_in_batch < self->pair_count; self->first_in_batch += batch_size) {
        TRY(monitor_progress(&run->monitor, "splits",
                             (double)self->first_in_batch / (double)self->pair_count, error));
        parallel_for(run->threads, min_size(batch_size, self->pair_count - self->first_in_batch),
                     estimate_pair, self);
    }
    for (const population_pair_t *pair = self->pair; pair < self->pair + self->pair_count; pair++)
        if (pair->status == ERR_MEMORY)
            return set_memory_error(error);
    return STATUS_OK;
}

static json_t *describe_pair(const splits_t *self, const population_pair_t *pair)
{
    return json_pack("{ss ss so sf sf so ss}", "first", self->population[pair->first].name,
                     "second", self->population[pair->second].name, "split_generations",
                     describe_split_time(pair->split.time_gen), "split_probability",
                     pair->split.probability, "gene_flow_probability",
                     pair->split.gene_flow_probability, "fst",
                     document_from_number(pair->split.fst), "method",
                     pair->used_haplotypes ? "cross_coalescence" : "divergence");
}

static void add_findings(const splits_t *self, findings_t *findings)
{
    name_list_t undated = {}, unmeasured = {}, gene_flow = {};
    for (const population_pair_t *pair = self->pair; pair < self->pair + self->pair_count; pair++) {
        const char *first = self->population[pair->first].name,
                   *second = self->population[pair->second].name;
        if (pair->status != STATUS_OK || isnan(pair->split.fst))
            name_list_add(&unmeasured, "%.40s and %.40s", first, second);
        else if (!pair->split.is_dated)
            name_list_add(&undated, "%.40s and %.40s (F_ST %.3f)", first, second, pair->split.fst);
        else if (pair->split.gene_flow_probability > GENE_FLOW_THRESHOLD)
            name_list_add(&gene_flow, "%.40s and %.40s", first, second);
    }
    if (unmeasured.count > 0)
        findings_add(
            findings, "no_split",
            "There are too few variable sites to date the split of %s; give more of the genome.",
            name_list_finish(&unmeasured));
    if (undated.count > 0)
        findings_add(findings, "no_split",
                     "The data show no split between %s: they are one population, exchange many "
                     "migrants, or split too recently to tell.",
                     name_list_finish(&undated));
    if (gene_flow.count > 0)
        findings_add(findings, "gradual_split",
                     "There was gene flow after the split, or the split was gradual, between %s. "
                     "The split time is then a summary, and the separation began earlier.",
                     name_list_finish(&gene_flow));
}

static json_t *describe_node(const splits_t *self, const population_tree_t *tree, size_t index)
{
    const population_node_t *node = &tree->node[index];
    if (index < tree->leaf_count)
        return json_pack("{ss}", "name", self->population[index].name);
    return json_pack("{so s[oo]}", "split_generations", describe_split_time(node->time_gen),
                     "children", describe_node(self, tree, node->child[0]),
                     describe_node(self, tree, node->child[1]));
}

static status_t describe_tree(const splits_t *self, run_t *run, error_info_t *error)
{
    interval_t *time_gen = arena_array(&run->arena, interval_t, self->pair_count);
    if (time_gen == nullptr)
        return set_memory_error(error);
    for (size_t i = 0; i < self->pair_count; i++)
        time_gen[i] = self->pair[i].split.time_gen;
    population_tree_t tree;
    TRY(population_tree_build(&tree, self->population_count, time_gen, &run->arena, error));
    if (tree.is_consistent)
        return document_set(run->result, "tree", describe_node(self, &tree, tree.node_count - 1),
                            error);
    findings_add(
        &run->findings, "no_tree",
        "The split times agree with no tree, as after admixture or gene flow; that of %.60s "
        "and %.60s agrees least. The demes export uses the nearest tree.",
        self->population[tree.worst_pair[0]].name, self->population[tree.worst_pair[1]].name);
    return STATUS_OK;
}

static status_t describe_splits(splits_t *self, run_t *run, const cohort_t *view,
                                error_info_t *error)
{
    TRY(estimate_pairs(self, run, view, error));
    const grid_t *grid[] = {&self->population[0].summary->grid, &self->population[1].summary->grid};
    if (self->pair_count == 1 && grid[0]->unit_gen == grid[1]->unit_gen &&
        grid[0]->edge[1] == grid[1]->edge[1])
        TRY(cross_coalescence_describe(run, view, self->population, &self->pair->split,
                                       &self->pair->used_haplotypes, error));
    json_t *splits = json_array();
    for (size_t i = 0; i < self->pair_count; i++)
        document_append(&splits, describe_pair(self, &self->pair[i]));
    TRY(document_set(run->result, "splits", splits, error));
    add_findings(self, &run->findings);
    return describe_tree(self, run, error);
}

status_t splits_describe(run_t *run, const cohort_t *view, const fitted_population_t *population,
                         size_t count, error_info_t *error)
{
    TRY(document_set(run->result, "splits", json_array(), error));
    TRY(document_set(run->result, "tree", json_null(), error));
    if (count < 2)
        return STATUS_OK;
    if (view->has_marker_data) {
        findings_add(&run->findings, "splits_skipped",
                     "Marker data do not measure divergence per base, so no split is dated.");
        return STATUS_OK;
    }
    if (!view->joint) {
        findings_add(&run->findings, "splits_skipped",
                     "The samples were not called together, so no split is dated; give one file "
                     "that contains them all.");
        return STATUS_OK;
    }
    if (count > SPLITS_MAX_POPULATIONS) {
        findings_add(&run->findings, "splits_skipped",
                     "Splits are dated for at most %d populations, and there are %zu.",
                     SPLITS_MAX_POPULATIONS, count);
        return STATUS_OK;
    }
    splits_t self = {population, count, .pair_count = count * (count - 1) / 2};
    self.pair = arena_array(&run->arena, population_pair_t, self.pair_count);
    status_t status =
        self.pair == nullptr ? set_memory_error(error) : describe_splits(&self, run, view, error);
    divergence_free(&self.divergence);
    return status;
}
