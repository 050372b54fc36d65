/* The prior of each state in a block of sites, for chain_kernel.c only. */
#pragma once

#include "bin_vectors.h"

SIMD_INLINE const path_segment_t *find_segment(const chain_t *self, size_t rank, size_t site)
{
    const partial_arg_t *arg = self->arg;
    const uint32_t first = arg->first_segment[rank], end = arg->first_segment[rank + 1];
    uint32_t index = self->cursor[rank];
    if (index < first || index >= end || site < NEIGHBOR_INTERVAL_SITES)
        index = first;
    while (arg->segment[index].first_site > site)
        index--;
    while (index + 1 < end && arg->segment[index + 1].first_site <= site)
        index++;
    self->cursor[rank] = index;
    return &arg->segment[index];
}

/* For each bin, the lowest rank among the haplotypes under the point above `rank`. */
SIMD_INLINE void identify_lineages(const chain_t *self, size_t rank, size_t site,
                                   int16_t lineage[TIME_BINS])
{
    for (int bin = 0; bin < TIME_BINS; bin++)
        lineage[bin] = (int16_t)rank;
    for (int16_t first_bin = 0; rank > 0;) {
        const path_segment_t *segment = find_segment(self, rank, site);
        const int16_t merged_bin =
            (int16_t)(segment->bin + (segment->time > self->arg->grid->center[segment->bin]));
        first_bin = merged_bin > first_bin ? merged_bin : first_bin;
        rank = segment->parent;
        for (int16_t bin = 0; bin < TIME_BINS; bin++)
            lineage[bin] = bin >= first_bin ? (int16_t)rank : lineage[bin];
    }
}

/* Sets the block's transition weights from the lineage counts at `site`, and returns the
 * probability of joining one given lineage in each bin. */
SIMD_INLINE bins_t compute_coalescence_prior(const partial_arg_t *arg, const new_branch_t *branch,
                                             size_t site, chain_block_t *block)
{
    const time_grid_t *grid = arg->grid;
    const float *lineage_count = arg->lineage_count[site / LINEAGE_BLOCK_SITES];
    bins_t hazard, joined, per_lineage, detach;
    FOR_VECTORS (v)
        hazard.vector[v] = load_vector(lineage_count, v) * load_vector(grid->hazard, v) *
                           branch->fraction.vector[v];
    const bins_t cumulative = sum_prefixes(hazard);
    FOR_VECTORS (v) {
        const vf before = vf_min(cumulative.vector[v] - hazard.vector[v], vf_splat(MAX_EXPONENT));
        const vf survival = vf_exp(-before);
        vf retain, join;
        weigh_recombination(hazard.vector[v], &retain, &join);
        joined.vector[v] = survival * join;
        per_lineage.vector[v] =
            joined.vector[v] / vf_max(load_vector(lineage_count, v), vf_splat(MIN_DIVISOR));
        const vf width = load_vector(grid->edge + 1, v) - load_vector(grid->edge, v);
        detach.vector[v] = width * branch->fraction.vector[v] / (survival * vf_sqrt(retain));
    }
    const bins_t detach_sum = sum_prefixes(detach);
    FOR_VECTORS (v)
        store_vector(block->detach_weight.bin, v, detach_sum.vector[v] - 0.5F * detach.vector[v]);
    const bins_t normalizer = apply_detach_weights(block, joined);
    FOR_VECTORS (v)
        store_vector(block->inverse_normalizer.bin, v,
                     1 / vf_max(normalizer.vector[v], vf_splat(MIN_DIVISOR)));
    return per_lineage;
}

/* The candidates under one point of the tree at `site` share its prior equally. */
SIMD_INLINE void compute_state_priors(const chain_t *self, const new_branch_t *branch, size_t site,
                                      chain_block_t *block)
{
    const partial_arg_t *arg = self->arg;
    const bins_t per_lineage = compute_coalescence_prior(arg, branch, site, block);
    alignas(64) int16_t lineage[MAX_CANDIDATES][TIME_BINS];
    for (size_t slot = 0; slot < self->candidate_count; slot++)
        identify_lineages(self, block->candidate[slot], site, lineage[slot]);
    for (size_t slot = 0; slot < self->candidate_count; slot++) {
        int16_t clade_size[TIME_BINS] = {};
        for (size_t other = 0; other < self->candidate_count; other++)
            for (int bin = 0; bin < TIME_BINS; bin++)
                clade_size[bin] =
                    (int16_t)(clade_size[bin] + (lineage[slot][bin] == lineage[other][bin]));
        float *prior = block->prior[slot].bin;
        for (int bin = 0; bin < TIME_BINS; bin++)
            prior[bin] = per_lineage.values.bin[bin] / (float)clade_size[bin];
        const float age = arg->sample_age[arg->haplotype[block->candidate[slot]]];
        if (age > 0)
            FOR_VECTORS (v)
                store_vector(prior, v,
                             load_vector(prior, v) * get_fraction_above(arg->grid, v, age));
    }
}
