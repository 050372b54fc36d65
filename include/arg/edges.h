/* An ARG as the node and edge tables of a succinct tree sequence (Kelleher et al. 2016). */
#pragma once

#include "arg/local_tree.h"

typedef struct {
    uint32_t left, right; /* coordinates [left, right) */
    uint32_t parent, child;
} edge_t;

/* The haplotypes are nodes 0 to n - 1; the others follow in order of strictly increasing time. */
typedef struct {
    size_t haplotype_count, node_count, edge_count, edge_capacity;
    double *node_time;    /* [node_count] */
    uint32_t *table_node; /* [ARG segments] by arg_segment_t.node */
    edge_t *edge;         /* sorted by parent, child and left */

    /* [edge_count] the order in which a left-to-right sweep inserts and removes the edges */
    uint32_t *insertion_order, *removal_order;
    arena_t arena;
} edge_table_t;

/* The last tree ends at coordinate `end`. edge_table_free() is safe afterwards, whatever the
 * status. */
status_t edge_table_init(edge_table_t *self, const arg_t *arg, const float *sample_age,
                         uint32_t end, error_info_t *error);
void edge_table_free(edge_table_t *self);

/* The table's number for a node of one of the ARG's local trees. */
static inline uint32_t edge_table_get_node(const edge_table_t *self, const local_tree_t *tree,
                                           size_t node)
{
    return node < tree->leaf_count ? (uint32_t)node : self->table_node[tree->arg_node[node]];
}
