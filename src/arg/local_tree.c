#include "arg/local_tree.h"

#include <string.h>

tree_cursor_t tree_cursor_create(arena_t *arena, size_t haplotype_count)
{
    return (tree_cursor_t){.segment = arena_array(arena, uint32_t, haplotype_count),
                           .coalescence = arena_array(arena, struct coalescence, haplotype_count)};
}

void tree_cursor_reset(tree_cursor_t *self, const arg_t *arg)
{
    self->arg = arg;
    self->start = self->end = 0;
    for (uint32_t rank = 1; rank < arg->haplotype_count; rank++) {
        self->segment[rank] = arg->first_segment[rank];
        /* Later ranks coalesce earlier on average, which shortens the first sort. */
        self->coalescence[arg->haplotype_count - 1 - rank].rank = rank;
    }
    tree_cursor_seek(self, 0);
}

/* The last segment in [first, end) that starts at or before `coordinate`; `first` does. */
static uint32_t find_segment(const arg_segment_t *segment, uint32_t first, uint32_t end,
                             uint32_t coordinate)
{
    for (uint32_t step = 1; first + 1 < end && segment[first + 1].start <= coordinate;) {
        const bool is_before = step < end - first && segment[first + step].start <= coordinate;
        first += is_before ? step : 0;
        step = is_before ? 2 * step : 1;
    }
    return first;
}

/* Positive floats are ordered as their bit patterns are. */
static uint64_t get_sort_key(const arg_segment_t *segment)
{
    uint32_t bits;
    memcpy(&bits, &segment->time, sizeof bits);
    return (uint64_t)bits << 32 | segment->node;
}

/* An insertion sort, because adjacent trees differ in few coalescences. */
void tree_cursor_seek(tree_cursor_t *self, uint32_t coordinate)
{
    if (coordinate < self->end)
        return;
    const arg_t *arg = self->arg;
    uint32_t start = 0, end = UINT32_MAX;
    for (size_t i = 0; i + 1 < arg->haplotype_count; i++) {
        const uint32_t rank = self->coalescence[i].rank, last = arg->first_segment[rank + 1];
        const uint32_t index = find_segment(arg->segment, self->segment[rank], last, coordinate);
        const arg_segment_t *segment = &arg->segment[index];
        self->segment[rank] = index;
        start = segment->start > start ? segment->start : start;
        if (index + 1 < last && segment[1].start < end)
            end = segment[1].start;

        const struct coalescence item = {get_sort_key(segment), rank, segment->parent};
        size_t slot = i;
        for (; slot > 0 && self->coalescence[slot - 1].key > item.key; slot--)
            self->coalescence[slot] = self->coalescence[slot - 1];
        self->coalescence[slot] = item;
    }
    self->start = start;
    self->end = end;
}

local_tree_t local_tree_create(arena_t *arena, size_t haplotype_count, const float *sample_age)
{
    const size_t node_count = 2 * haplotype_count - 1;
    local_tree_t self = {.leaf_count = haplotype_count,
                         .node_count = node_count,
                         .parent = arena_array(arena, uint32_t, node_count),
                         .child = arena_alloc(arena, node_count, sizeof *self.child),
                         .time = arena_array(arena, float, node_count),
                         .arg_node = arena_array(arena, uint32_t, node_count),
                         .top = arena_array(arena, uint32_t, haplotype_count),
                         .successor = arena_array(arena, uint32_t, haplotype_count)};
    if (self.time != nullptr)
        memcpy(self.time, sample_age, haplotype_count * sizeof *sample_age);
    return self;
}

/* Kruskal's algorithm. `successor` is a union-find forest, and `top` each set's latest node. */
void local_tree_build(local_tree_t *self, const tree_cursor_t *cursor)
{
    const uint32_t n = (uint32_t)self->leaf_count;
    uint32_t *top = self->top, *successor = self->successor;
    for (uint32_t rank = 0; rank < n; rank++) {
        top[rank] = cursor->arg->haplotype[rank];
        successor[rank] = rank;
    }
    for (uint32_t node = n; node < self->node_count; node++) {
        const struct coalescence *item = &cursor->coalescence[node - n];
        uint32_t target = successor[item->parent];
        while (successor[target] != target)
            target = successor[target];
        successor[item->rank] = successor[item->parent] = target;
        self->child[node][0] = top[target];
        self->child[node][1] = top[item->rank];
        self->parent[top[target]] = self->parent[top[item->rank]] = self->parent[node] = node;
        top[target] = node;
        const uint32_t time_bits = (uint32_t)(item->key >> 32);
        memcpy(&self->time[node], &time_bits, sizeof time_bits);
        self->arg_node[node] = (uint32_t)item->key;
    }
}

void local_tree_seek(local_tree_t *self, tree_cursor_t *cursor, uint32_t coordinate)
{
    if (coordinate < cursor->end)
        return;
    tree_cursor_seek(cursor, coordinate);
    local_tree_build(self, cursor);
}
