#include "arg/parsimony.h"

placement_t placement_create(arena_t *arena, size_t haplotype_count)
{
    const size_t node_count = 2 * haplotype_count;
    return (placement_t){.mutation = arena_array(arena, mutation_t, node_count),
                         .alt_cost = arena_array(arena, int32_t, node_count),
                         .last_mutation = arena_array(arena, int32_t, node_count)};
}

/* Sankoff's algorithm for two states. alt_cost[v] is how many more mutations the subtree of v needs
 * if v is ALT than if it is REF; a mutation on v's branch limits its contribution to 1 either way.
 */
void placement_compute(placement_t *self, const local_tree_t *tree, const int8_t *call,
                       bool ancestral_allele, bool is_fixed)
{
    static constexpr int32_t FORBIDDEN = 2;
    int32_t *cost = self->alt_cost;
    const size_t root = tree->node_count - 1;
    for (size_t leaf = 0; leaf < tree->leaf_count; leaf++)
        cost[leaf] = -FORBIDDEN * call[leaf];
    for (size_t node = tree->leaf_count; node <= root; node++) {
        const int32_t left = cost[tree->child[node][0]], right = cost[tree->child[node][1]];
        cost[node] = (left > 0) - (left < 0) + (right > 0) - (right < 0);
    }
    self->ancestral_allele = is_fixed || cost[root] == 0 ? ancestral_allele : cost[root] < 0;
    self->count = 0;
    self->last_mutation[root] = -1;
    for (size_t node = root + 1; node-- > 0;) {
        int32_t last = self->last_mutation[tree->parent[node]];
        const bool inherited = last >= 0 ? self->mutation[last].allele : self->ancestral_allele;
        if ((inherited ? cost[node] : -cost[node]) > 1) {
            self->mutation[self->count] = (mutation_t){(uint32_t)node, last, !inherited};
            last = (int32_t)self->count++;
        }
        self->last_mutation[node] = last;
    }
}
