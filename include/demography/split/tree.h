/* A tree of populations from the split times of their pairs, by average linkage. */
#pragma once

#include "base/memory.h"
#include "base/stats.h"

/* Nodes below `leaf_count` are the populations. The others follow their children, and the last is
 * the root. */
typedef struct {
    size_t child[2];
    interval_t time_gen; /* 0 for a leaf, or if the children show no split; else above theirs */
} population_node_t;

typedef struct {
    size_t leaf_count, node_count;
    population_node_t *node;
    bool is_consistent;   /* every pair's time agrees with that of its common ancestor */
    size_t worst_pair[2]; /* the pair that agrees least */
} population_tree_t;

/* The index of a pair, `first` < `second`, in the order (0, 1), (0, 2), ... (1, 2), ... */
static inline size_t get_pair_index(size_t count, size_t first, size_t second)
{
    return first * (2 * count - first - 1) / 2 + second - first - 1;
}

/* `time_gen` has an entry for each pair, 0 if it shows no split. The nodes live in `arena`. */
status_t population_tree_build(population_tree_t *self, size_t leaf_count,
                               const interval_t *time_gen, arena_t *arena, error_info_t *error);
