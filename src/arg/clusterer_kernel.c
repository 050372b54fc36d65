#include <math.h>

#include "arg/clusterer.h"
#include "base/simd.h"

typedef uint16_t code_vector_t __attribute__((vector_size(sizeof(vf)), may_alias));
static constexpr size_t CODE_LANES = sizeof(code_vector_t) / sizeof(uint16_t);

SIMD_INLINE void encode_times(clusterer_t *self, const local_tree_t *tree)
{
    for (size_t first = tree->leaf_count; first < tree->node_count; first += SIMD_LANES) {
        const size_t count = min_size(SIMD_LANES, tree->node_count - first);
        vf time = vf_splat(1);
        memcpy(&time, tree->time + first, count * sizeof(float));
        const vf above_min = vf_max(vf_log(time) - self->min_ln_time, (vf){});
        const vi code = vi_from_float(above_min * self->codes_per_ln + 0.5F);
        for (size_t lane = 0; lane < SIMD_LANES; lane++)
            self->node_code[first + lane] = (uint16_t)code[lane];
    }
}

/* Lists the leaves depth first. Gap p, between leaves p - 1 and p, is their common ancestor. */
SIMD_INLINE void order_leaves(clusterer_t *self, const local_tree_t *tree)
{
    const size_t n = tree->leaf_count;
    uint32_t *size = self->node_size, *offset = self->node_offset;
    for (size_t leaf = 0; leaf < n; leaf++)
        size[leaf] = 1;
    for (size_t node = n; node < tree->node_count; node++)
        size[node] = size[tree->child[node][0]] + size[tree->child[node][1]];
    offset[tree->node_count - 1] = 0;
    for (size_t node = tree->node_count; node-- > n;) {
        const uint32_t gap = offset[node] + size[tree->child[node][0]];
        offset[tree->child[node][0]] = offset[node];
        offset[tree->child[node][1]] = gap;
        self->gap_node[gap] = (uint32_t)node;
        self->gap_code[gap] = self->node_code[node];
    }
    for (size_t leaf = 0; leaf < n; leaf++)
        self->leaf_order[offset[leaf]] = (uint16_t)leaf;
}

/* The rows of adjacent leaves differ only below their common ancestor, so one row is edited along
 * the depth-first order and added to each leaf's sum. Diagonal elements are meaningless. */
static void add_tree(clusterer_t *self, const local_tree_t *tree)
{
    encode_times(self, tree);
    order_leaves(self, tree);
    const size_t n = tree->leaf_count, vector_count = divide_up(n, CODE_LANES);
    const uint16_t *order = self->leaf_order, *gap_code = self->gap_code;
    uint16_t *row = self->row;
    for (size_t p = 0; p < n; p++) {
        const size_t node = p > 0 ? self->gap_node[p] : tree->node_count - 1;
        const size_t first = self->node_offset[node], end = first + self->node_size[node];
        const uint16_t ancestor_code = gap_code[p];
        for (size_t q = first; q < p; q++)
            row[order[q]] = ancestor_code;
        uint16_t code = 0;
        for (size_t q = p + 1; q < end; q++)
            row[order[q]] = code = gap_code[q] > code ? gap_code[q] : code;
        code_vector_t *sum = (code_vector_t *)(self->code_sum + order[p] * self->stride);
        for (size_t v = 0; v < vector_count; v++)
            sum[v] += ((const code_vector_t *)row)[v];
    }
}

/* One clustering in progress. */
typedef struct {
    clusterer_t *clusterer;
    const cluster_tree_t *previous;
    cluster_tree_t *tree;
    float margin;
    uint32_t node_count;
} clustering_t;

SIMD_INLINE float *get_distances(const clusterer_t *self, size_t row)
{
    return self->distance + row * self->stride;
}

SIMD_INLINE void shift_distance(const clusterer_t *self, uint32_t a, uint32_t b, float shift)
{
    get_distances(self, b)[a] = get_distances(self, a)[b] += shift;
}

/* Records the predecessor of the cluster in `row`, and applies the margin if the cluster that
 * continues its previous sibling exists too. */
SIMD_INLINE void link_predecessor(const clustering_t *self, uint32_t row, uint32_t predecessor)
{
    clusterer_t *clusterer = self->clusterer;
    const cluster_tree_t *previous = self->previous;
    const uint32_t node = clusterer->cluster_node[row];
    self->tree->predecessor[node] = predecessor;
    if (previous == nullptr || predecessor == NO_NODE)
        return;
    clusterer->is_claimed[predecessor] = true;
    clusterer->successor[predecessor] = node;
    const uint32_t parent = previous->parent[predecessor];
    if (parent == NO_NODE)
        return;
    const uint32_t sibling = previous->child[parent][previous->child[parent][0] == predecessor];
    if (!clusterer->is_claimed[sibling] ||
        self->tree->parent[clusterer->successor[sibling]] != NO_NODE)
        return;
    const uint32_t other = self->tree->first_leaf[clusterer->successor[sibling]];
    clusterer->partner[row] = other;
    clusterer->partner[other] = row;
    shift_distance(clusterer, row, other, -self->margin);
}

SIMD_INLINE void remove_margin(const clustering_t *self, uint32_t row)
{
    uint32_t *partner = self->clusterer->partner;
    if (partner[row] == NO_NODE)
        return;
    shift_distance(self->clusterer, row, partner[row], self->margin);
    partner[partner[row]] = NO_NODE;
    partner[row] = NO_NODE;
}

/* The previous parent of either child: both children's if they agree, or else one whose time is
 * close. A regrafted lineage then creates one node, and leaves the identity of those above. */
SIMD_INLINE uint32_t find_predecessor(const clustering_t *self, uint32_t node)
{
    static constexpr float MAX_LN_TIME_CHANGE = 0.2F;
    const cluster_tree_t *previous = self->previous, *tree = self->tree;
    if (previous == nullptr)
        return NO_NODE;
    uint32_t parent[2], best = NO_NODE;
    float min_change = MAX_LN_TIME_CHANGE;
    for (int side = 0; side < 2; side++) {
        const uint32_t child = tree->predecessor[tree->child[node][side]];
        parent[side] = child != NO_NODE ? previous->parent[child] : NO_NODE;
        if (parent[side] == NO_NODE || self->clusterer->is_claimed[parent[side]]) {
            parent[side] = NO_NODE;
            continue;
        }
        const float change = fabsf(previous->ln_time[parent[side]] - tree->ln_time[node]);
        if (change < min_change) {
            min_change = change;
            best = parent[side];
        }
    }
    return parent[0] == parent[1] ? parent[0] : best;
}

/* `a` is below `b`, and keeps its row. */
SIMD_INLINE void merge_clusters(clustering_t *self, uint32_t a, uint32_t b)
{
    clusterer_t *clusterer = self->clusterer;
    cluster_tree_t *tree = self->tree;
    remove_margin(self, a);
    remove_margin(self, b);
    float *row_a = get_distances(clusterer, a);
    const float *row_b = get_distances(clusterer, b);
    const uint32_t node = self->node_count++;
    const uint32_t left = clusterer->cluster_node[a], right = clusterer->cluster_node[b];
    tree->parent[left] = tree->parent[right] = clusterer->cluster_node[a] = node;
    tree->parent[node] = NO_NODE;
    tree->child[node][0] = left;
    tree->child[node][1] = right;
    tree->ln_time[node] = row_a[b];
    tree->size[node] = tree->size[left] + tree->size[right];
    tree->first_leaf[node] = a;

    /* The infinite diagonal elements make row_a[a] infinite again. */
    const float weight = (float)tree->size[left] / (float)tree->size[node];
    for (size_t i = 0; i < clusterer->leaf_count; i += SIMD_LANES)
        vf_store(row_a + i, weight * vf_load(row_a + i) + (1 - weight) * vf_load(row_b + i));
    clusterer->exclusion[b] = INFINITY;
    for (size_t i = 0; i < clusterer->leaf_count; i++)
        if (clusterer->exclusion[i] == 0)
            get_distances(clusterer, i)[a] = row_a[i];
    link_predecessor(self, a, find_predecessor(self, node));
}

/* Ties go to the lowest row. */
SIMD_INLINE uint32_t find_nearest(const clusterer_t *self, uint32_t row)
{
    const float *distance = get_distances(self, row);
    vf nearest = vf_splat(INFINITY), index = vf_from_int(vi_lanes()), nearest_index = index;
    for (size_t i = 0; i < self->leaf_count; i += SIMD_LANES, index += SIMD_LANES) {
        const vf value = vf_load(distance + i) + vf_load(self->exclusion + i);
        nearest_index = vf_select(value < nearest, index, nearest_index);
        nearest = vf_min(value, nearest);
    }
    const vi is_nearest = nearest == -vf_largest(-nearest);
    return (uint32_t)-vf_largest(vf_select(is_nearest, -nearest_index, vf_splat(-INFINITY)));
}

SIMD_INLINE void start_clustering(const clustering_t *self, size_t draw_count)
{
    clusterer_t *clusterer = self->clusterer;
    const size_t n = clusterer->leaf_count, stride = clusterer->stride;
    const float scale = 1 / (clusterer->codes_per_ln * (float)draw_count);
    const float origin = clusterer->min_ln_time;
    float *distance = clusterer->distance;
    uint16_t *code_sum = clusterer->code_sum;
    for (size_t i = 0; i < n * stride; i++) {
        distance[i] = origin + scale * (float)code_sum[i];
        code_sum[i] = 0;
    }
    memset(clusterer->is_claimed, 0, 2 * n * sizeof(bool));
    for (size_t i = 0; i < stride; i++)
        clusterer->exclusion[i] = i < n ? 0 : INFINITY;
    for (uint32_t leaf = 0; leaf < n; leaf++) {
        get_distances(clusterer, leaf)[leaf] = INFINITY;
        clusterer->cluster_node[leaf] = self->tree->first_leaf[leaf] = leaf;
        clusterer->partner[leaf] = self->tree->parent[leaf] = NO_NODE;
        self->tree->size[leaf] = 1;
    }
    for (uint32_t leaf = 0; leaf < n; leaf++)
        link_predecessor(self, leaf, leaf);
}

/* The nearest-neighbor chain algorithm. A margin can draw a new cluster towards one that is deep in
 * the chain, which is then cut back to it. */
static void cluster_leaves(clusterer_t *self, size_t draw_count, const cluster_tree_t *previous,
                           float margin, cluster_tree_t *tree)
{
    clustering_t clustering = {self, previous, tree, margin, (uint32_t)self->leaf_count};
    start_clustering(&clustering, draw_count);
    uint32_t *chain = self->chain;
    size_t length = 0;
    while (clustering.node_count < 2 * self->leaf_count - 1) {
        const uint32_t last = length > 0 ? chain[length - 1] : 0;
        const uint32_t nearest = length > 0 ? find_nearest(self, last) : 0;
        if (length >= 2 && nearest == chain[length - 2]) {
            self->is_in_chain[last] = self->is_in_chain[nearest] = false;
            length -= 2;
            merge_clusters(&clustering, last < nearest ? last : nearest,
                           last < nearest ? nearest : last);
            continue;
        }
        while (self->is_in_chain[nearest])
            self->is_in_chain[chain[--length]] = false;
        chain[length++] = nearest;
        self->is_in_chain[nearest] = true;
    }
}

const clusterer_kernels_t ISA_NAME(clusterer_kernels) = {add_tree, cluster_leaves};
