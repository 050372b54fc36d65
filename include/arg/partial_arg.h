/* The haplotypes threaded so far, with what the chain of the next one needs at each site. */
#pragma once

#include "arg/arg.h"
#include "arg/sites.h"
#include "arg/time_grid.h"
#include "base/rng.h"

static constexpr size_t LINEAGE_BLOCK_SITES = 16; /* sites that share one count of lineages */

/* One segment of a path of the chain. */
typedef struct {
    uint32_t first_site, start; /* `start` is a coordinate */
    uint16_t parent, bin;       /* `parent` is a rank */
    float time;                 /* within the bin; set by partial_arg_add_haplotype() */
} path_segment_t;

/* The branch of a polymorphic site's mutation. The carriers of allele a, if they are a clade, have
 * a stem from lower[a] to upper. Both alleles are clades when they meet at the root. */
typedef struct {
    float lower[2], upper;
} mutation_branch_t;

typedef struct {
    const arg_sites_t *sites;
    const time_grid_t *grid;
    const float *sample_age; /* [haplotypes] */

    size_t count;               /* of threaded haplotypes, and so the rank of the next */
    uint16_t *haplotype, *rank; /* [haplotypes] the order, and its inverse */
    uint32_t *first_segment;    /* [haplotypes + 1] by rank */

    /* The next haplotype's path is appended here, from first_segment[count]. */
    path_segment_t *segment;
    size_t segment_count, segment_capacity;

    uint64_t *allele;                  /* [haplotypes][words] by rank, with missing calls imputed */
    uint64_t *polymorphic, *clade[2];  /* [words] clade[a]: the carriers of allele a are a clade */
    mutation_branch_t *branch;         /* [sites] where polymorphic */
    float *root_time;                  /* [sites] */
    float (*lineage_count)[TIME_BINS]; /* [sites / LINEAGE_BLOCK_SITES] the mean over each bin */
} partial_arg_t;

/* The arguments must outlive it. Check arena->failed afterwards. */
partial_arg_t partial_arg_create(arena_t *arena, const arg_sites_t *sites, const time_grid_t *grid,
                                 const float *sample_age);
void partial_arg_free(partial_arg_t *self);

/* Draws an order, and adds the first haplotype. */
void partial_arg_reset(partial_arg_t *self, rng_t *rng);

/* Adds the next haplotype along its appended path. Draws each segment's time from the part of its
 * bin that agrees with the mutations, and imputes the haplotype's missing calls. */
void partial_arg_add_haplotype(partial_arg_t *self, rng_t *rng);

/* The complete ARG, with the trees at coordinates `start` and `end` - 1 extended outwards.
 * arg_free() is safe afterwards, whatever the status. */
status_t partial_arg_extract(const partial_arg_t *self, uint32_t start, uint32_t end, arg_t *arg,
                             error_info_t *error);

/* The probability that a polymorphic site's mutation is on the stem of `allele`, a clade. */
static inline float partial_arg_get_stem_probability(const partial_arg_t *self, size_t site,
                                                     bool allele)
{
    if (!bits_get(self->clade[!allele], site))
        return 1;
    const mutation_branch_t *branch = &self->branch[site];
    const float prior = self->sites->alt_derived_probability[site];
    const float weight[2] = {(1 - prior) * (branch->upper - branch->lower[0]),
                             prior * (branch->upper - branch->lower[1])};
    return weight[allele] / (weight[0] + weight[1]);
}
