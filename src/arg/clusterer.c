#include "arg/clusterer.h"

#include <math.h>

static constexpr size_t ROW_ALIGNMENT = 2 * ISA_MAX_LANES; /* a vector of 16-bit codes */

cluster_tree_t cluster_tree_create(arena_t *arena, size_t leaf_count)
{
    const size_t node_count = 2 * leaf_count;
    return (cluster_tree_t){.parent = arena_array(arena, uint32_t, node_count),
                            .child = arena_alloc(arena, node_count, 2 * sizeof(uint32_t)),
                            .ln_time = arena_array(arena, float, node_count),
                            .size = arena_array(arena, uint32_t, node_count),
                            .first_leaf = arena_array(arena, uint32_t, node_count),
                            .predecessor = arena_array(arena, uint32_t, node_count)};
}

clusterer_t clusterer_create(arena_t *arena, size_t leaf_count, size_t draw_count, float min_time,
                             float max_time)
{
    /* An odd number of vectors a row keeps a column from mapping to one cache set. */
    const size_t stride = (divide_up(leaf_count, ROW_ALIGNMENT) | 1) * ROW_ALIGNMENT;
    const size_t node_count = 2 * stride, max_code = UINT16_MAX / draw_count - 1;
    return (clusterer_t){.leaf_count = leaf_count,
                         .stride = stride,
                         .min_ln_time = logf(min_time),
                         .codes_per_ln = (float)max_code / logf(max_time / min_time),
                         .code_sum = arena_alloc(arena, leaf_count, stride * sizeof(uint16_t)),
                         .distance = arena_alloc(arena, leaf_count, stride * sizeof(float)),
                         .row = arena_array(arena, uint16_t, stride),
                         .node_code = arena_array(arena, uint16_t, node_count),
                         .leaf_order = arena_array(arena, uint16_t, stride),
                         .gap_code = arena_array(arena, uint16_t, stride),
                         .node_size = arena_array(arena, uint32_t, node_count),
                         .node_offset = arena_array(arena, uint32_t, node_count),
                         .gap_node = arena_array(arena, uint32_t, stride),
                         .cluster_node = arena_array(arena, uint32_t, stride),
                         .partner = arena_array(arena, uint32_t, stride),
                         .successor = arena_array(arena, uint32_t, node_count),
                         .chain = arena_array(arena, uint32_t, stride),
                         .exclusion = arena_array(arena, float, stride),
                         .is_claimed = arena_array(arena, bool, node_count),
                         .is_in_chain = arena_array(arena, bool, stride)};
}
