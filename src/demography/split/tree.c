#include "demography/split/tree.h"

static constexpr double Z_95 = 1.959964;
static constexpr double MIN_LN_SD = 1e-3;
static constexpr double MAX_DEVIATION = 3.5;    /* of a pair from its node, in its own sd */
static constexpr double MIN_TIME_RATIO = 1.001; /* of a node to its child */

/* Sums over the pairs between two clusters. The weights are the precisions of ln t. */
typedef struct {
    size_t pair_count, dated_count;
    double weight, ln_median, ln_lower, ln_upper;
} linkage_t;

static double compute_ln_sd(interval_t time_gen)
{
    return fmax(log(time_gen.upper / time_gen.lower) / (2 * Z_95), MIN_LN_SD);
}

static linkage_t make_linkage(interval_t time_gen)
{
    if (!(time_gen.median > 0))
        return (linkage_t){.pair_count = 1};
    double weight = pow(compute_ln_sd(time_gen), -2);
    return (linkage_t){1,
                       1,
                       weight,
                       weight * log(time_gen.median),
                       weight * log(time_gen.lower),
                       weight * log(time_gen.upper)};
}

static linkage_t add_linkages(linkage_t a, linkage_t b)
{
    return (linkage_t){a.pair_count + b.pair_count, a.dated_count + b.dated_count,
                       a.weight + b.weight,         a.ln_median + b.ln_median,
                       a.ln_lower + b.ln_lower,     a.ln_upper + b.ln_upper};
}

/* The pairs share histories and genealogies, so their mean is taken to be no more precise than one
 * of them. */
static interval_t compute_mean_time(const linkage_t *linkage)
{
    if (2 * linkage->dated_count < linkage->pair_count)
        return (interval_t){};
    return (interval_t){exp(linkage->ln_median / linkage->weight),
                        exp(linkage->ln_lower / linkage->weight),
                        exp(linkage->ln_upper / linkage->weight)};
}

/* A cluster has the index of its first leaf. */
typedef struct {
    size_t count;
    linkage_t *linkage; /* [count][count] */
    size_t *cluster;    /* [count] of each leaf */
    size_t *node;       /* [count] of each cluster */
    double max_deviation;
} clustering_t;

static void find_closest_clusters(const clustering_t *self, size_t closest[2])
{
    double minimum = INFINITY;
    for (size_t a = 0; a < self->count; a++)
        for (size_t b = a + 1; self->cluster[a] == a && b < self->count; b++) {
            const linkage_t *linkage = &self->linkage[a * self->count + b];
            if (self->cluster[b] != b)
                continue;
            double distance = compute_mean_time(linkage).median * (double)linkage->dated_count /
                              (double)linkage->pair_count;
            if (distance < minimum) {
                minimum = distance;
                closest[0] = a;
                closest[1] = b;
            }
        }
}

/* A pair without a split counts as half the age of its node, with the node's error. */
static double compute_deviation(interval_t pair_gen, interval_t node_gen)
{
    if (!(node_gen.median > 0))
        return pair_gen.median > 0 ? M_LN2 / compute_ln_sd(pair_gen) : 0;
    return pair_gen.median > 0
               ? fabs(log(pair_gen.median / node_gen.median)) / compute_ln_sd(pair_gen)
               : M_LN2 / compute_ln_sd(node_gen);
}

static void check_pairs(population_tree_t *tree, clustering_t *self, const size_t merged[2],
                        const interval_t *time_gen, interval_t node_gen)
{
    for (size_t a = 0; a < self->count; a++)
        for (size_t b = 0; self->cluster[a] == merged[0] && b < self->count; b++) {
            if (self->cluster[b] != merged[1])
                continue;
            size_t first = min_size(a, b), second = max_size(a, b);
            double deviation =
                compute_deviation(time_gen[get_pair_index(self->count, first, second)], node_gen);
            if (deviation > self->max_deviation) {
                self->max_deviation = deviation;
                tree->worst_pair[0] = first;
                tree->worst_pair[1] = second;
            }
        }
}

static void merge_closest_clusters(population_tree_t *tree, clustering_t *self,
                                   const interval_t *time_gen)
{
    size_t merged[2] = {}, count = self->count;
    find_closest_clusters(self, merged);
    population_node_t *node = &tree->node[tree->node_count];
    node->time_gen = compute_mean_time(&self->linkage[merged[0] * count + merged[1]]);
    for (size_t side = 0; side < 2; side++) {
        node->child[side] = self->node[merged[side]];
        interval_t child_gen = tree->node[node->child[side]].time_gen;
        if (node->time_gen.median < MIN_TIME_RATIO * child_gen.median)
            node->time_gen = (interval_t){MIN_TIME_RATIO * child_gen.median, child_gen.lower,
                                          MIN_TIME_RATIO * child_gen.upper};
    }
    check_pairs(tree, self, merged, time_gen, node->time_gen);
    self->node[merged[0]] = tree->node_count++;
    for (size_t k = 0; k < count; k++) {
        self->linkage[merged[0] * count + k] = self->linkage[k * count + merged[0]] = add_linkages(
            self->linkage[merged[0] * count + k], self->linkage[merged[1] * count + k]);
        if (self->cluster[k] == merged[1])
            self->cluster[k] = merged[0];
    }
}

status_t population_tree_build(population_tree_t *self, size_t leaf_count,
                               const interval_t *time_gen, arena_t *arena, error_info_t *error)
{
    *self = (population_tree_t){leaf_count, leaf_count,
                                .node = arena_array(arena, population_node_t, 2 * leaf_count)};
    clustering_t clustering = {leaf_count, arena_array(arena, linkage_t, leaf_count * leaf_count),
                               arena_array(arena, size_t, leaf_count),
                               .node = arena_array(arena, size_t, leaf_count)};
    if (arena->failed)
        return set_memory_error(error);
    for (size_t a = 0; a < leaf_count; a++) {
        clustering.cluster[a] = clustering.node[a] = a;
        for (size_t b = a + 1; b < leaf_count; b++)
            clustering.linkage[a * leaf_count + b] = clustering.linkage[b * leaf_count + a] =
                make_linkage(time_gen[get_pair_index(leaf_count, a, b)]);
    }
    for (size_t merge = 1; merge < leaf_count; merge++)
        merge_closest_clusters(self, &clustering, time_gen);
    self->is_consistent = clustering.max_deviation <= MAX_DEVIATION;
    return STATUS_OK;
}
