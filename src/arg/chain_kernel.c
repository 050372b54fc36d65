/* Lanes are time bins. The transition is a diagonal plus a semiseparable matrix, so a step costs
 * two cumulative sums over the bins and one pass over the states. */
#include "chain_prior.h"

/* The weight of an allele that needs a second mutation, or a change to the threaded haplotypes. */
static constexpr float MISMATCH_WEIGHT = 0.0005F;
/* The length granted to the branch above the root, where the new lineage does not extend it. */
static constexpr float ROOT_STEM_GEN = 20;

/* Multiplies `emission`, by candidate allele, by the likelihood of the new haplotype's allele. */
SIMD_INLINE void weigh_allele(const partial_arg_t *arg, const new_branch_t *branch, size_t site,
                              const bins_t *above_root, bins_t emission[2])
{
    const arg_sites_t *sites = arg->sites;
    const bool allele = bits_get(arg->allele + arg->count * sites->word_count, site);
    if (!bits_get(arg->polymorphic, site)) {
        /* The allele is new: it arose on the new branch, or the other did above the old root. */
        const float alt_derived = sites->alt_derived_probability[site];
        const float derived = allele ? alt_derived : 1 - alt_derived;
        const float extension = bits_get(sites->singleton, site) ? sites->false_call_gen : 0;
        FOR_VECTORS (v)
            emission[!allele].vector[v] *= derived * (branch->length.vector[v] + extension) +
                                           (1 - derived) * (above_root->vector[v] + ROOT_STEM_GEN);
        return;
    }
    const mutation_branch_t *stem = &arg->branch[site];
    for (int parent = 0; parent < 2; parent++) {
        /* The probability that the mutation lies between the candidate and the point joined. */
        bins_t differs = {};
        if (bits_get(arg->clade[parent], site)) {
            const float on_stem = partial_arg_get_stem_probability(arg, site, parent);
            FOR_VECTORS (v) {
                const vf top = load_vector(arg->grid->edge + 1, v);
                const vf span =
                    top - load_vector(arg->grid->edge, v) + (stem->upper - stem->lower[parent]);
                differs.vector[v] = on_stem * clamp_fraction((top - stem->lower[parent]) / span);
            }
        }
        FOR_VECTORS (v)
            emission[parent].vector[v] *=
                MISMATCH_WEIGHT + (parent == allele ? 1 - differs.vector[v] : differs.vector[v]);
    }
}

/* The state of the forward pass. */
typedef struct {
    new_branch_t branch;
    bins_t mass;            /* the latest message, summed over candidates */
    const bins_t *previous; /* [candidates] the latest message, zero for replaced candidates */
    bins_t masked[MAX_CANDIDATES];
    const uint64_t *missing; /* the new haplotype's row, or nullptr */
} filter_t;

/* The mutation rate of the called bases that the sites [first, last] of one word stand for. */
SIMD_INLINE float sum_exposure(const arg_sites_t *sites, const uint64_t *missing, size_t first,
                               size_t last)
{
    double sum = sites->exposure[last + 1] - sites->exposure[first];
    if (missing != nullptr)
        for (size_t site = first; site <= last; site++)
            sum -= bits_get(missing, site) * (sites->exposure[site + 1] - sites->exposure[site]);
    return (float)sum;
}

SIMD_INLINE void advance_filter(chain_t *self, filter_t *filter, chain_step_t step,
                                bool is_informative)
{
    const partial_arg_t *arg = self->arg;
    const arg_sites_t *sites = arg->sites;
    const chain_block_t *block = &self->block[step.block];
    const size_t index = self->step_count++;
    const uint32_t first_site =
        self->step[index - 1].site + 1; /* wraps to 0 at the contig's start */
    self->step[index] = step;

    bins_t retain = {}, arrive;
    float scale = 1;
    if (first_site == 0) {
        FOR_VECTORS (v)
            arrive.vector[v] = vf_splat(1);
    } else {
        const float morgans = (float)(sites->morgans[step.site] - sites->morgans[first_site - 1]);
        FOR_VECTORS (v) {
            vf detach;
            weigh_recombination(morgans * filter->branch.length.vector[v], &retain.vector[v],
                                &detach);
            arrive.vector[v] =
                filter->mass.vector[v] * (detach * load_vector(block->inverse_normalizer.bin, v));
        }
        arrive = apply_detach_weights(block, arrive);
        scale = 1 / sum_bins(filter->mass.values.bin);
    }

    const float exposure = sum_exposure(sites, filter->missing, first_site, step.site);
    bins_t above_root, emission[2], enter[2], *carry = (bins_t *)self->carry[index];
    FOR_VECTORS (v) {
        above_root.vector[v] =
            vf_max(filter->branch.time.vector[v] - arg->root_time[step.site], (vf){});
        const vf exponent = exposure * (filter->branch.length.vector[v] + above_root.vector[v]);
        emission[0].vector[v] = emission[1].vector[v] =
            vf_exp(-vf_min(exponent, vf_splat(MAX_EXPONENT)));
    }
    if (is_informative)
        weigh_allele(arg, &filter->branch, step.site, &above_root, emission);
    for (int allele = 0; allele < 2; allele++)
        FOR_VECTORS (v) {
            const vf scaled = emission[allele].vector[v] * scale;
            carry[allele].vector[v] = retain.vector[v] * scaled;
            enter[allele].vector[v] = arrive.vector[v] * scaled;
        }

    const size_t candidate_count = self->candidate_count;
    const bins_t *previous = filter->previous;
    bins_t *next = (bins_t *)self->forward + index * candidate_count, mass = {};
    for (size_t slot = 0; slot < candidate_count; slot++) {
        const bool allele = step.candidate_alleles >> slot & 1;
        FOR_VECTORS (v) {
            const vf message = previous[slot].vector[v] * carry[allele].vector[v] +
                               load_vector(block->prior[slot].bin, v) * enter[allele].vector[v];
            next[slot].vector[v] = message;
            mass.vector[v] += message;
        }
    }
    filter->mass = mass;
    filter->previous = next;
}

SIMD_INLINE void replace_candidates(const chain_t *self, filter_t *filter, size_t site,
                                    chain_block_t *block)
{
    float mass[MAX_CANDIDATES];
    for (size_t slot = 0; slot < MAX_CANDIDATES; slot++)
        mass[slot] = sum_bins(filter->previous[slot].values.bin);
    const uint32_t replaced = chain_update_candidates(self, site, mass, block->candidate);
    if (replaced == 0)
        return;
    for (size_t slot = 0; slot < MAX_CANDIDATES; slot++)
        filter->masked[slot] = replaced >> slot & 1 ? (bins_t){} : filter->previous[slot];
    filter->previous = filter->masked;
}

/* A site is skipped when it has the same likelihood in every state: every candidate has the new
 * haplotype's allele, and that allele is not confined to a clade. */
SIMD_INLINE void filter_block(chain_t *self, filter_t *filter, uint32_t block_index,
                              size_t first_site, size_t site_count)
{
    const partial_arg_t *arg = self->arg;
    const size_t words = arg->sites->word_count, word = first_site / 64, shift = first_site % 64;
    const uint64_t allele = arg->allele[arg->count * words + word];
    uint64_t informative = (allele & arg->clade[1][word]) | (~allele & arg->clade[0][word]);
    uint32_t candidate_row[MAX_CANDIDATES] = {};
    for (size_t slot = 0; slot < self->candidate_count; slot++) {
        const uint64_t row = arg->allele[self->block[block_index].candidate[slot] * words + word];
        informative |= row ^ allele;
        candidate_row[slot] = (uint32_t)(row >> shift);
    }
    informative &= ~arg->sites->ignored[word];
    if (filter->missing != nullptr)
        informative &= ~filter->missing[word];
    informative = informative >> shift & ((1ULL << site_count) - 1);

    for (uint64_t bits = informative | 1ULL << (site_count - 1); bits != 0; bits &= bits - 1) {
        const uint32_t offset = (uint32_t)__builtin_ctzll(bits);
        chain_step_t step = {.site = (uint32_t)first_site + offset, .block = block_index};
        for (uint32_t slot = 0; slot < MAX_CANDIDATES; slot++)
            step.candidate_alleles |= (candidate_row[slot] >> offset & 1) << slot;
        advance_filter(self, filter, step, informative >> offset & 1);
    }
}

/* Block 0 and step 0 hold the state before the window. */
SIMD_INLINE void start_filter(chain_t *self, filter_t *filter, size_t first_site,
                              const path_segment_t *previous)
{
    const partial_arg_t *arg = self->arg;
    self->candidate_count = min_size(arg->count, MAX_CANDIDATES);
    self->step[0] = (chain_step_t){.site = (uint32_t)first_site - 1};
    self->step_count = 1;
    for (size_t slot = 0; slot < MAX_CANDIDATES; slot++)
        self->block[0].candidate[slot] = (uint16_t)slot;
    memset(self->forward, 0, self->candidate_count * sizeof *self->forward);
    filter->branch = measure_branch(arg);
    filter->mass = (bins_t){};
    filter->previous = (const bins_t *)self->forward;
    filter->missing = arg->sites->missing;
    if (filter->missing != nullptr)
        filter->missing += arg->haplotype[arg->count] * arg->sites->word_count;
    if (first_site == 0)
        return;
    const size_t slot = min_size(previous->parent, MAX_CANDIDATES - 1);
    self->block[0].candidate[slot] = previous->parent;
    self->forward[slot].bin[previous->bin] = filter->mass.values.bin[previous->bin] = 1;
}

static void run_forward(chain_t *self, size_t first_site, size_t end_site,
                        const path_segment_t *previous)
{
    filter_t filter;
    start_filter(self, &filter, first_site, previous);
    /* Once the candidates are only the nearest haplotypes, their subtree changes slowly. */
    const bool has_subset = self->arg->count > MAX_CANDIDATES;
    const size_t block_sites = has_subset ? NEIGHBOR_INTERVAL_SITES : LINEAGE_BLOCK_SITES;
    uint32_t block_index = 1;
    for (size_t site = first_site; site < end_site; site += block_sites, block_index++) {
        chain_block_t *block = &self->block[block_index];
        const size_t site_count = min_size(block_sites, end_site - site);
        memcpy(block->candidate, block[-1].candidate, sizeof block->candidate);
        if (has_subset && site % NEIGHBOR_INTERVAL_SITES == 0)
            replace_candidates(self, &filter, site, block);
        compute_state_priors(self, &filter.branch, site + site_count / 2, block);
        filter_block(self, &filter, block_index, site, site_count);
    }
}

typedef struct {
    size_t slot, bin;
} chain_state_t;

/* The last positive weight absorbs the rounding error. */
static size_t choose_index(const float *weight, size_t count, float target)
{
    size_t chosen = 0;
    for (size_t i = 0; i < count && target >= 0; i++) {
        chosen = weight[i] > 0 ? i : chosen;
        target -= weight[i];
    }
    return chosen;
}

/* A state in proportion to the message of `step`, times a weight for each bin. */
SIMD_INLINE chain_state_t draw_state(const chain_t *self, size_t step, bins_t weight, rng_t *rng)
{
    const bin_values_t *message = self->forward + step * self->candidate_count;
    bins_t mass = {};
    for (size_t slot = 0; slot < self->candidate_count; slot++)
        FOR_VECTORS (v)
            mass.vector[v] += load_vector(message[slot].bin, v);
    FOR_VECTORS (v)
        weight.vector[v] *= mass.vector[v];
    const size_t bin = choose_index(weight.values.bin, TIME_BINS,
                                    (float)rng_uniform(rng) * sum_bins(weight.values.bin));
    float column[MAX_CANDIDATES];
    for (size_t slot = 0; slot < self->candidate_count; slot++)
        column[slot] = message[slot].bin[bin];
    const float target = (float)rng_uniform(rng) * mass.values.bin[bin];
    return (chain_state_t){choose_index(column, self->candidate_count, target), bin};
}

/* The weight of a recombination from each bin into `bin`, at `step`. */
SIMD_INLINE bins_t weigh_origins(const chain_t *self, const new_branch_t *branch, size_t step,
                                 size_t bin)
{
    const chain_block_t *block = &self->block[self->step[step].block];
    const double *morgans = self->arg->sites->morgans;
    const float distance =
        (float)(morgans[self->step[step].site] - morgans[self->step[step - 1].site]);
    bins_t weight;
    FOR_VECTORS (v) {
        vf retain, detach;
        weigh_recombination(distance * branch->length.vector[v], &retain, &detach);
        const vf shared = load_vector(block->detach_weight.bin, v) / block->detach_weight.bin[bin];
        weight.vector[v] =
            detach * load_vector(block->inverse_normalizer.bin, v) * vf_min(shared, vf_splat(1));
    }
    return weight;
}

/* One uniform number serves each segment: it ends where the product of the probabilities of having
 * retained the state falls below that number. */
static size_t sample_path(const chain_t *self, rng_t *rng, path_segment_t *reversed)
{
    const new_branch_t branch = measure_branch(self->arg);
    const size_t stride = self->candidate_count;
    size_t count = 0;
    chain_state_t state = draw_state(self, self->step_count - 1, branch.fraction, rng);
    double threshold = rng_uniform(rng);
    for (size_t index = self->step_count - 1; index > 0; index--) {
        const chain_step_t *step = &self->step[index];
        const uint16_t parent = self->block[step->block].candidate[state.slot];
        const bool is_contig_start = step[-1].site == UINT32_MAX;
        if (!is_contig_start && self->block[step[-1].block].candidate[state.slot] == parent) {
            const bool allele = step->candidate_alleles >> state.slot & 1;
            const float retained = self->forward[(index - 1) * stride + state.slot].bin[state.bin] *
                                   self->carry[index][allele].bin[state.bin];
            threshold *= self->forward[index * stride + state.slot].bin[state.bin] / retained;
            if (threshold < 1)
                continue;
        }
        path_segment_t *segment = &reversed[count++];
        *segment = is_contig_start
                       ? (path_segment_t){}
                       : chain_draw_breakpoint(self->arg->sites, step[-1].site, step->site, rng);
        segment->parent = parent;
        segment->bin = (uint16_t)state.bin;
        if (index > 1)
            state =
                draw_state(self, index - 1, weigh_origins(self, &branch, index, state.bin), rng);
        threshold = rng_uniform(rng);
    }
    return count;
}

const chain_kernels_t ISA_NAME(chain_kernels) = {run_forward, sample_path};
