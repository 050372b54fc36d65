#include "arg/edges.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static constexpr uint32_t NO_EDGE = UINT32_MAX;

typedef struct {
    uint32_t key, index;
} sort_item_t;

/* A stable radix sort by key; `scratch` is as long as `item`. */
static void sort_items(sort_item_t *item, sort_item_t *scratch, size_t count)
{
    for (unsigned shift = 0; shift < 32; shift += 8) {
        size_t next[UINT8_MAX + 2] = {};
        for (size_t i = 0; i < count; i++)
            next[(uint8_t)(item[i].key >> shift) + 1]++;
        for (size_t digit = 0; digit < UINT8_MAX; digit++)
            next[digit + 1] += next[digit];
        for (size_t i = 0; i < count; i++)
            scratch[next[(uint8_t)(item[i].key >> shift)]++] = item[i];
        sort_item_t *sorted = scratch;
        scratch = item;
        item = sorted;
    }
}

/* Nodes are ordered as in a local tree, by time and then by number. Equal times are separated by
 * the spacing of doubles, because a parent must be strictly older than its child. */
static status_t number_nodes(edge_table_t *self, const arg_t *arg, const float *sample_age,
                             error_info_t *error)
{
    const size_t n = arg->haplotype_count, count = arg_count_segments(arg);
    sort_item_t *item = calloc(2 * count, sizeof *item);
    if (item == nullptr)
        return set_memory_error(error);
    for (size_t i = 0; i < count; i++) {
        const arg_segment_t *segment = &arg->segment[i];
        item[segment->node].index = segment->node;
        memcpy(&item[segment->node].key, &segment->time, sizeof segment->time);
    }
    sort_items(item, item + count, count);
    for (self->node_count = 0; self->node_count < n; self->node_count++)
        self->node_time[self->node_count] = sample_age[self->node_count];
    double previous = 0;
    for (size_t i = 0; i < count; i++) {
        if (item[i].key == 0)
            continue;
        float time;
        memcpy(&time, &item[i].key, sizeof time);
        previous = fmax(time, nextafter(previous, INFINITY));
        self->table_node[item[i].index] = (uint32_t)self->node_count;
        self->node_time[self->node_count++] = previous;
    }
    free(item);
    return STATUS_OK;
}

/* Each node's latest edge, extended while the next tree has it too. */
static status_t sweep_trees(edge_table_t *self, tree_cursor_t *cursor, local_tree_t *tree,
                            uint32_t *latest_edge, uint32_t end, error_info_t *error)
{
    if (!array_grow(&self->edge, &self->edge_capacity, tree->node_count, sizeof *self->edge))
        return set_memory_error(error);
    memset(latest_edge, UINT8_MAX, self->node_count * sizeof *latest_edge);
    for (uint32_t left = 0; left < end; left = cursor->end) {
        tree_cursor_seek(cursor, left);
        local_tree_build(tree, cursor);
        if (!array_reserve(&self->edge, &self->edge_capacity, self->edge_count + tree->node_count))
            return set_memory_error(error);
        const uint32_t right = cursor->end < end ? cursor->end : end;
        for (size_t node = 0; node + 1 < tree->node_count; node++) {
            const uint32_t child = edge_table_get_node(self, tree, node);
            const uint32_t parent = edge_table_get_node(self, tree, tree->parent[node]);
            const uint32_t latest = latest_edge[child];
            if (latest != NO_EDGE && self->edge[latest].parent == parent &&
                self->edge[latest].right == left) {
                self->edge[latest].right = right;
                continue;
            }
            latest_edge[child] = (uint32_t)self->edge_count;
            self->edge[self->edge_count++] = (edge_t){left, right, parent, child};
        }
    }
    return STATUS_OK;
}

/* The edges were created in order of `left`, and each sort is stable. */
static status_t sort_edges(edge_table_t *self, error_info_t *error)
{
    const size_t count = self->edge_count;
    self->insertion_order = arena_array(&self->arena, uint32_t, count);
    self->removal_order = arena_array(&self->arena, uint32_t, count);
    sort_item_t *item = calloc(2 * count + 1, sizeof *item);
    edge_t *edge = calloc(count + 1, sizeof *edge);
    if (self->arena.failed || item == nullptr || edge == nullptr) {
        free(item);
        free(edge);
        return set_memory_error(error);
    }
    for (uint32_t i = 0; i < count; i++)
        item[i] = (sort_item_t){self->edge[i].child, i};
    sort_items(item, item + count, count);
    for (size_t i = 0; i < count; i++)
        item[i].key = self->edge[item[i].index].parent;
    sort_items(item, item + count, count);
    for (size_t i = 0; i < count; i++)
        edge[i] = self->edge[item[i].index];
    free(self->edge);
    self->edge = edge;

    /* At one coordinate, young parents are inserted first and removed last. */
    for (uint32_t i = 0; i < count; i++)
        item[i] = (sort_item_t){edge[i].left, i};
    sort_items(item, item + count, count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t mirrored = (uint32_t)count - 1 - i;
        self->insertion_order[i] = item[i].index;
        item[i] = (sort_item_t){edge[mirrored].right, mirrored};
    }
    sort_items(item, item + count, count);
    for (size_t i = 0; i < count; i++)
        self->removal_order[i] = item[i].index;
    free(item);
    return STATUS_OK;
}

status_t edge_table_init(edge_table_t *self, const arg_t *arg, const float *sample_age,
                         uint32_t end, error_info_t *error)
{
    const size_t n = arg->haplotype_count, max_nodes = n + arg_count_segments(arg);
    *self = (edge_table_t){.haplotype_count = n};
    self->node_time = arena_array(&self->arena, double, max_nodes);
    self->table_node = arena_array(&self->arena, uint32_t, max_nodes);
    uint32_t *latest_edge = arena_array(&self->arena, uint32_t, max_nodes);
    tree_cursor_t cursor = tree_cursor_create(&self->arena, n);
    local_tree_t tree = local_tree_create(&self->arena, n, sample_age);
    if (self->arena.failed)
        return set_memory_error(error);
    TRY(number_nodes(self, arg, sample_age, error));
    tree_cursor_reset(&cursor, arg);
    TRY(sweep_trees(self, &cursor, &tree, latest_edge, end, error));
    return sort_edges(self, error);
}

void edge_table_free(edge_table_t *self)
{
    free(self->edge);
    arena_free(&self->arena);
    *self = (edge_table_t){};
}
