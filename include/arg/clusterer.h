/* The mean over draws of each pair's ln TMRCA at one site, and its average-linkage clustering. */
#pragma once

#include "arg/local_tree.h"
#include "base/isa.h"

static constexpr uint32_t NO_NODE = UINT32_MAX;

/* A binary tree with the leaves first and each child before its parent. */
typedef struct {
    uint32_t *parent;     /* [nodes] NO_NODE for the root */
    uint32_t (*child)[2]; /* [nodes] child 0 has the lower first leaf */
    float *ln_time;       /* [nodes] the mean over the pairs that the node joins */
    uint32_t *size;       /* [nodes] leaves */
    uint32_t *first_leaf; /* [nodes] the lowest */

    /* [nodes] the node that it continues in the previous site's tree, or NO_NODE */
    uint32_t *predecessor;
} cluster_tree_t;

cluster_tree_t cluster_tree_create(arena_t *arena, size_t leaf_count);

typedef struct {
    size_t leaf_count, stride; /* rows are padded to `stride` */
    float min_ln_time, codes_per_ln;
    uint16_t *code_sum; /* [leaf_count][stride] of (ln t - min_ln_time) codes_per_ln, over draws */
    float *distance;    /* [leaf_count][stride] */

    /* Scratch. A cluster occupies the row of its first leaf. */
    uint16_t *row, *node_code, *leaf_order, *gap_code;
    uint32_t *node_size, *node_offset, *gap_node, *cluster_node, *partner, *successor, *chain;
    float *exclusion;
    bool *is_claimed, *is_in_chain;
} clusterer_t;

/* For `draw_count` draws, up to 256, whose times lie in [min_time, max_time]. */
clusterer_t clusterer_create(arena_t *arena, size_t leaf_count, size_t draw_count, float min_time,
                             float max_time);

typedef struct {
    void (*add_tree)(clusterer_t *self, const local_tree_t *tree);

    /* Clusters the mean of the `draw_count` trees added, and clears the sum. Two clusters that
     * were siblings in `previous`, which may be nullptr, count as closer by `margin` in ln t. */
    void (*cluster)(clusterer_t *self, size_t draw_count, const cluster_tree_t *previous,
                    float margin, cluster_tree_t *tree);
} clusterer_kernels_t;

ISA_DECLARE(clusterer_kernels_t, clusterer_kernels);
