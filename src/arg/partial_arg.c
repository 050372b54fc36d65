#include "arg/partial_arg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

partial_arg_t partial_arg_create(arena_t *arena, const arg_sites_t *sites, const time_grid_t *grid,
                                 const float *sample_age)
{
    const size_t n = sites->haplotype_count, words = sites->word_count;
    return (partial_arg_t){
        .sites = sites,
        .grid = grid,
        .sample_age = sample_age,
        .haplotype = arena_array(arena, uint16_t, n),
        .rank = arena_array(arena, uint16_t, n),
        .first_segment = arena_array(arena, uint32_t, n + 1),
        .allele = arena_alloc(arena, n, words * sizeof(uint64_t)),
        .polymorphic = arena_array(arena, uint64_t, words),
        .clade = {arena_array(arena, uint64_t, words), arena_array(arena, uint64_t, words)},
        .branch = arena_array(arena, mutation_branch_t, sites->count),
        .root_time = arena_array(arena, float, sites->count),
        .lineage_count = arena_alloc(arena, divide_up(sites->count, LINEAGE_BLOCK_SITES),
                                     TIME_BINS * sizeof(float))};
}

void partial_arg_free(partial_arg_t *self)
{
    free(self->segment);
    self->segment = nullptr;
}

/* A new branch: `allele` is the row of its haplotype, and `missing` nullptr if none is. */
typedef struct {
    size_t first_site, end_site;
    uint64_t *allele;
    const uint64_t *missing, *parent_allele;
    float age, time;
} new_branch_t;

/* A block of sites has the lineages of its middle site. */
static void add_lineage(partial_arg_t *self, const new_branch_t *branch)
{
    const float *edge = self->grid->edge;
    float fraction[TIME_BINS];
    for (int bin = 0; bin < TIME_BINS; bin++) {
        const float top = branch->time < edge[bin + 1] ? branch->time : edge[bin + 1];
        const float bottom = branch->age > edge[bin] ? branch->age : edge[bin];
        fraction[bin] = (top > bottom ? top - bottom : 0) / (edge[bin + 1] - edge[bin]);
    }
    const size_t rounding = LINEAGE_BLOCK_SITES / 2 - 1;
    const size_t end_block = branch->end_site == self->sites->count
                                 ? divide_up(branch->end_site, LINEAGE_BLOCK_SITES)
                                 : (branch->end_site + rounding) / LINEAGE_BLOCK_SITES;
    for (size_t block = (branch->first_site + rounding) / LINEAGE_BLOCK_SITES; block < end_block;
         block++)
        for (int bin = 0; bin < TIME_BINS; bin++)
            self->lineage_count[block][bin] += fraction[bin];
}

void partial_arg_reset(partial_arg_t *self, rng_t *rng)
{
    const arg_sites_t *sites = self->sites;
    const size_t n = sites->haplotype_count, row_bytes = sites->word_count * sizeof(uint64_t);
    for (size_t i = 0; i < n; i++) {
        const size_t other = rng_below(rng, i + 1);
        self->haplotype[i] = self->haplotype[other];
        self->haplotype[other] = (uint16_t)i;
    }
    for (size_t rank = 0; rank < n; rank++) {
        self->rank[self->haplotype[rank]] = (uint16_t)rank;
        memcpy(self->allele + rank * sites->word_count,
               sites->allele + self->haplotype[rank] * sites->word_count, row_bytes);
    }
    memset(self->polymorphic, 0, row_bytes);
    memset(self->clade[0], 0, row_bytes);
    memset(self->clade[1], 0, row_bytes);
    memset(self->lineage_count, 0,
           divide_up(sites->count, LINEAGE_BLOCK_SITES) * sizeof *self->lineage_count);

    const float age = self->sample_age[self->haplotype[0]];
    for (size_t site = 0; site < sites->count; site++)
        self->root_time[site] = age;
    add_lineage(self, &(new_branch_t){.end_site = sites->count, .age = age, .time = INFINITY});
    self->count = 1;
    self->segment_count = 0;
}

/* The bits of `word` that belong to the branch's sites. */
static uint64_t get_range_mask(const new_branch_t *branch, size_t word)
{
    return bits_within(word, branch->first_site, branch->end_site);
}

/* The sites of `word` at which the parent's allele is a clade. */
static uint64_t get_parent_clades(const partial_arg_t *self, const new_branch_t *branch,
                                  size_t word)
{
    const uint64_t parent = branch->parent_allele[word];
    return (parent & self->clade[1][word]) | (~parent & self->clade[0][word]);
}

/* To share a clade's allele the branch must join below the top of its stem, and to lack it, above
 * the bottom. A bound that contradicts the earlier ones is skipped. */
static float draw_time(const partial_arg_t *self, const new_branch_t *branch, float lower,
                       float upper, rng_t *rng)
{
    for (size_t word = branch->first_site / 64; 64 * word < branch->end_site; word++) {
        uint64_t bits = get_parent_clades(self, branch, word) & get_range_mask(branch, word) &
                        ~self->sites->ignored[word];
        if (branch->missing != nullptr)
            bits &= ~branch->missing[word];
        for (; bits != 0; bits &= bits - 1) {
            const size_t site = 64 * word + (uint32_t)__builtin_ctzll(bits);
            const bool parent = bits_get(branch->parent_allele, site);
            const bool is_match = bits_get(branch->allele, site) == parent;
            const mutation_branch_t *stem = &self->branch[site];
            const float bound = is_match ? stem->upper : stem->lower[parent];
            if (bound <= lower || bound >= upper)
                continue;
            if (!is_match)
                lower = bound;
            else if (!bits_get(self->clade[!parent], site))
                upper = bound;
        }
    }
    const double offset = self->grid->offset_gen;
    const double time =
        (lower + offset) * pow((upper + offset) / (lower + offset), rng_uniform(rng)) - offset;
    return fmaxf((float)time, nextafterf(lower, INFINITY));
}

/* A missing call copies the parent's, unless the mutation lies between them. */
static void impute_calls(const partial_arg_t *self, const new_branch_t *branch, rng_t *rng)
{
    for (size_t word = branch->first_site / 64; 64 * word < branch->end_site; word++) {
        const uint64_t missing = branch->missing[word] & get_range_mask(branch, word);
        branch->allele[word] ^= (branch->allele[word] ^ branch->parent_allele[word]) & missing;
        for (uint64_t bits = missing & get_parent_clades(self, branch, word); bits != 0;
             bits &= bits - 1) {
            const size_t site = 64 * word + (uint32_t)__builtin_ctzll(bits);
            const bool parent = bits_get(branch->parent_allele, site);
            const mutation_branch_t *stem = &self->branch[site];
            const float fraction =
                (branch->time - stem->lower[parent]) / (stem->upper - stem->lower[parent]);
            if (rng_uniform(rng) <
                fminf(fraction, 1) * partial_arg_get_stem_probability(self, site, parent))
                bits_set(branch->allele, site, !parent);
        }
    }
}

/* A false call acts as extra length at the bottom of an external branch. */
static void create_mutation(partial_arg_t *self, const new_branch_t *branch, size_t site)
{
    const bool allele = bits_get(branch->allele, site);
    const float extension =
        bits_get(self->sites->singleton, site) ? self->sites->false_call_gen : 0;
    mutation_branch_t *stem = &self->branch[site];
    stem->upper = branch->time;
    stem->lower[allele] = branch->age - extension;
    stem->lower[!allele] = self->root_time[site] - (self->count == 1 ? extension : 0);
    bits_set(self->polymorphic, site, true);
    bits_set(self->clade[allele], site, true);
    bits_set(self->clade[!allele], site, branch->time > self->root_time[site]);
}

/* The parent's allele is a clade. A branch that would need a second mutation changes nothing. */
static void update_mutation(partial_arg_t *self, const new_branch_t *branch, size_t site)
{
    const bool parent = bits_get(branch->parent_allele, site);
    mutation_branch_t *stem = &self->branch[site];
    if (branch->time <= stem->lower[parent])
        return;
    if (bits_get(branch->allele, site) != parent) {
        stem->upper = fminf(stem->upper, branch->time);
        bits_set(self->clade[!parent], site, false);
    } else if (branch->time < stem->upper) {
        stem->lower[parent] = branch->time;
    } else if (bits_get(self->clade[!parent], site)) {
        bits_set(self->clade[parent], site, false);
    }
}

static void update_sites(partial_arg_t *self, const new_branch_t *branch)
{
    for (size_t word = branch->first_site / 64; 64 * word < branch->end_site; word++) {
        const uint64_t range = get_range_mask(branch, word);
        for (uint64_t bits = get_parent_clades(self, branch, word) & range; bits != 0;
             bits &= bits - 1)
            update_mutation(self, branch, 64 * word + (uint32_t)__builtin_ctzll(bits));
        const uint64_t mismatch = branch->allele[word] ^ branch->parent_allele[word];
        for (uint64_t bits = mismatch & ~self->polymorphic[word] & range; bits != 0;
             bits &= bits - 1)
            create_mutation(self, branch, 64 * word + (uint32_t)__builtin_ctzll(bits));
    }
    const float time = branch->time;
    float *root_time = self->root_time;
    for (size_t site = branch->first_site; site < branch->end_site; site++)
        root_time[site] = root_time[site] > time ? root_time[site] : time;
}

void partial_arg_add_haplotype(partial_arg_t *self, rng_t *rng)
{
    const arg_sites_t *sites = self->sites;
    const size_t haplotype = self->haplotype[self->count], words = sites->word_count;
    new_branch_t branch = {.allele = self->allele + self->count * words,
                           .age = self->sample_age[haplotype]};
    if (sites->missing != nullptr)
        branch.missing = sites->missing + haplotype * words;
    for (size_t i = self->first_segment[self->count]; i < self->segment_count; i++) {
        path_segment_t *segment = &self->segment[i];
        branch.first_site = segment->first_site;
        branch.end_site = i + 1 < self->segment_count ? segment[1].first_site : sites->count;
        branch.parent_allele = self->allele + segment->parent * words;
        const float *edge = &self->grid->edge[segment->bin];
        const float min_time =
            fmaxf(branch.age, self->sample_age[self->haplotype[segment->parent]]);
        segment->time = branch.time =
            draw_time(self, &branch, fmaxf(edge[0], min_time), edge[1], rng);
        if (branch.missing != nullptr)
            impute_calls(self, &branch, rng);
        update_sites(self, &branch);
        add_lineage(self, &branch);
    }
    self->first_segment[++self->count] = (uint32_t)self->segment_count;
}

status_t partial_arg_extract(const partial_arg_t *self, uint32_t start, uint32_t end, arg_t *arg,
                             error_info_t *error)
{
    TRY(arg_init(arg, self->count, self->segment_count, error));
    uint32_t count = 0;
    for (size_t rank = 0; rank < self->count; rank++) {
        arg->haplotype[rank] = self->haplotype[rank];
        const size_t last = self->first_segment[rank + 1];
        for (size_t i = self->first_segment[rank]; i < last && self->segment[i].start < end; i++) {
            const path_segment_t *segment = &self->segment[i];
            if (i + 1 < last && segment[1].start <= start)
                continue;
            arg->segment[count] = (arg_segment_t){segment->start > start ? segment->start : 0,
                                                  segment->parent, segment->time, count};
            count++;
        }
        arg->first_segment[rank + 1] = count;
    }
    return STATUS_OK;
}
