#include "arg/neighbors.h"

#include <string.h>

static constexpr size_t CHECKPOINTS_PER_POLL = 256;

/* A stable partition by the allele at `site`. A missing call takes the allele of its predecessor,
 * which is one of its longest matches. */
static void partition_by_allele(const arg_sites_t *sites, size_t site, uint16_t *order,
                                uint16_t *carriers)
{
    size_t reference_count = 0, carrier_count = 0;
    bool allele = false;
    for (size_t i = 0; i < sites->haplotype_count; i++) {
        const uint16_t haplotype = order[i];
        const size_t row = haplotype * sites->word_count;
        if (i == 0 || sites->missing == nullptr || !bits_get(sites->missing + row, site))
            allele = bits_get(sites->allele + row, site);
        order[reference_count] = carriers[carrier_count] = haplotype;
        reference_count += !allele;
        carrier_count += allele;
    }
    memcpy(order + reference_count, carriers, carrier_count * sizeof *order);
}

status_t neighbor_index_init(neighbor_index_t *self, const arg_sites_t *sites, arena_t *arena,
                             const monitor_t *monitor, error_info_t *error)
{
    const size_t n = sites->haplotype_count;
    const size_t count = divide_up(sites->count, NEIGHBOR_INTERVAL_SITES);
    *self = (neighbor_index_t){.haplotype_count = n,
                               .checkpoint_count = count,
                               .order = arena_alloc(arena, count, n * sizeof(uint16_t)),
                               .index = arena_alloc(arena, count, n * sizeof(uint16_t))};
    uint16_t *order = arena_array(arena, uint16_t, n), *carriers = arena_array(arena, uint16_t, n);
    if (arena->failed)
        return set_memory_error(error);
    for (size_t i = 0; i < n; i++)
        order[i] = (uint16_t)i;
    for (size_t site = sites->count; site-- > 0;) {
        /* A singleton would separate its carrier from its closest relatives. */
        if (!bits_get(sites->singleton, site) && !bits_get(sites->ignored, site))
            partition_by_allele(sites, site, order, carriers);
        if (site % NEIGHBOR_INTERVAL_SITES != 0)
            continue;
        const size_t checkpoint = site / NEIGHBOR_INTERVAL_SITES;
        for (size_t i = 0; i < n; i++) {
            self->order[checkpoint * n + i] = order[i];
            self->index[checkpoint * n + order[i]] = (uint16_t)i;
        }
        if (checkpoint % CHECKPOINTS_PER_POLL == 0)
            TRY(monitor_progress(monitor, "threading", 0, error));
    }
    return STATUS_OK;
}

size_t neighbor_index_find(const neighbor_index_t *self, size_t checkpoint, size_t haplotype,
                           const uint16_t *rank, size_t side_count, uint16_t *found)
{
    const size_t n = self->haplotype_count, center = self->index[checkpoint * n + haplotype];
    const uint16_t *order = self->order + checkpoint * n;
    size_t count = 0;
    for (size_t i = center; i-- > 0 && count < side_count;) {
        found[count] = rank[order[i]];
        count += found[count] < rank[haplotype];
    }
    const size_t max_count = count + side_count;
    for (size_t i = center + 1; i < n && count < max_count; i++) {
        found[count] = rank[order[i]];
        count += found[count] < rank[haplotype];
    }
    return count;
}
