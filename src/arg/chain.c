/* The parts of the chain that do not depend on the instruction set. */
#include "arg/chain.h"

/* Matches are taken on two sides at each of two checkpoints, and may fill half the candidates. */
static constexpr size_t MATCHES_PER_SIDE = MAX_CANDIDATES / 8;

chain_t chain_create(arena_t *arena, const partial_arg_t *arg, const neighbor_index_t *neighbors,
                     size_t max_sites)
{
    const size_t n = arg->sites->haplotype_count, max_steps = max_sites + 1;
    return (chain_t){
        .arg = arg,
        .neighbors = neighbors,
        .cursor = arena_array(arena, uint32_t, n),
        .block = arena_array(arena, chain_block_t, divide_up(max_sites, LINEAGE_BLOCK_SITES) + 1),
        .step = arena_array(arena, chain_step_t, max_steps),
        .forward =
            arena_alloc(arena, max_steps, min_size(n, MAX_CANDIDATES) * sizeof(bin_values_t)),
        .carry = arena_alloc(arena, max_steps, 2 * sizeof(bin_values_t))};
}

static uint32_t find_slots(const uint16_t candidate[MAX_CANDIDATES], uint16_t rank)
{
    uint32_t slots = 0;
    for (size_t slot = 0; slot < MAX_CANDIDATES; slot++)
        slots |= (uint32_t)(candidate[slot] == rank) << slot;
    return slots;
}

/* The second checkpoint finds the parent that follows a breakpoint within the interval. */
uint32_t chain_update_candidates(const chain_t *self, size_t site, const float *mass,
                                 uint16_t candidate[MAX_CANDIDATES])
{
    const partial_arg_t *arg = self->arg;
    const size_t first = site / NEIGHBOR_INTERVAL_SITES;
    uint16_t match[4 * MATCHES_PER_SIDE];
    size_t match_count = 0;
    for (size_t c = first; c < min_size(first + 2, self->neighbors->checkpoint_count); c++)
        match_count += neighbor_index_find(self->neighbors, c, arg->haplotype[arg->count],
                                           arg->rank, MATCHES_PER_SIDE, match + match_count);
    uint32_t retained = 0, replaced = 0;
    for (size_t i = 0; i < match_count; i++)
        retained |= find_slots(candidate, match[i]);
    for (size_t i = 0; i < match_count; i++) {
        if (find_slots(candidate, match[i]) != 0)
            continue;
        size_t weakest = MAX_CANDIDATES;
        for (size_t slot = 0; slot < MAX_CANDIDATES; slot++)
            if (!((retained | replaced) >> slot & 1) &&
                (weakest == MAX_CANDIDATES || mass[slot] < mass[weakest]))
                weakest = slot;
        candidate[weakest] = match[i];
        replaced |= 1U << weakest;
    }
    return replaced;
}

path_segment_t chain_draw_breakpoint(const arg_sites_t *sites, size_t left_site, size_t right_site,
                                     rng_t *rng)
{
    const double *morgans = sites->morgans;
    const double target =
        morgans[left_site] + rng_uniform(rng) * (morgans[right_site] - morgans[left_site]);
    size_t site = left_site + 1;
    while (site < right_site && morgans[site] < target)
        site++;
    const uint32_t gap = sites->coordinate[site] - sites->coordinate[site - 1];
    return (path_segment_t){.first_site = (uint32_t)site,
                            .start = sites->coordinate[site] - (uint32_t)rng_below(rng, gap)};
}
