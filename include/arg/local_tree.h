/* The tree of an ARG at one coordinate. */
#pragma once

#include "arg/arg.h"
#include "base/memory.h"

/* Moves along an ARG from left to right. */
typedef struct {
    const arg_t *arg;
    uint32_t start, end; /* the current tree covers [start, end); the last ends at UINT32_MAX */
    uint32_t *segment;   /* [haplotypes] each rank's current segment */
    struct coalescence {
        uint64_t key; /* orders by time, then by node */
        uint32_t rank, parent;
    } *coalescence; /* [haplotypes - 1] sorted */
} tree_cursor_t;

tree_cursor_t tree_cursor_create(arena_t *arena, size_t haplotype_count);

/* Moves to the first tree of `arg`, which must outlive the cursor. */
void tree_cursor_reset(tree_cursor_t *self, const arg_t *arg);

/* `coordinate` is at least self->start. */
void tree_cursor_seek(tree_cursor_t *self, uint32_t coordinate);

/* With n haplotypes, nodes 0 to n - 1 are the haplotypes, and nodes n to 2n - 2 the coalescences
 * in order of time, so a child precedes its parent and the root is last. */
typedef struct {
    size_t leaf_count, node_count;
    uint32_t *parent;          /* [node_count]; the root is its own parent */
    uint32_t (*child)[2];      /* [node_count], for internal nodes */
    float *time;               /* [node_count] */
    uint32_t *arg_node;        /* [node_count] arg_segment_t.node, for internal nodes */
    uint32_t *top, *successor; /* [leaf_count] scratch, by rank */
} local_tree_t;

/* `sample_age` is [haplotype_count]. */
local_tree_t local_tree_create(arena_t *arena, size_t haplotype_count, const float *sample_age);

void local_tree_build(local_tree_t *self, const tree_cursor_t *cursor);

/* Moves the cursor, whose tree `self` is, and rebuilds the tree if it changes. */
void local_tree_seek(local_tree_t *self, tree_cursor_t *cursor, uint32_t coordinate);
