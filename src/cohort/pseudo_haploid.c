/* Pseudo-haploid calls, usual for ancient DNA, write one random read as a homozygote. Like inbred
 * lines they have no heterozygous sites, but they switch haplotype at every site. Two adjacent
 * sites on real haplotypes rarely show all four gametes, whereas these do nearly as often as
 * unlinked sites. */
#include <math.h>

#include "cohort/cohort_builder.h"

/* Four gametes need four samples. With many more, genotyping errors alone would produce them. */
static constexpr size_t MIN_SAMPLES = 4;
static constexpr size_t MAX_COMPARED_SAMPLES = 12;
static constexpr double MAX_HETEROZYGOUS_FRACTION = 0.002;
static constexpr size_t MAX_INFORMATIVE_SITES = 4096;
static constexpr size_t MAX_VISITED_SITES = 1 << 20;
static constexpr double MIN_UNLINKED_VIOLATIONS = 30;
/* Adjacent over unlinked violations: 0.01 to 0.4 for haplotypes, 0.5 to 0.8 for these calls. */
static constexpr double MAX_HAPLOTYPE_RATIO = 0.45;

/* One bit per compared sample. */
typedef struct {
    uint16_t with_allele[2];
    double distance_bp; /* from the previous informative site */
} pattern_t;

static bool has_four_gametes(const pattern_t *a, const pattern_t *b)
{
    return (a->with_allele[0] & b->with_allele[0]) && (a->with_allele[0] & b->with_allele[1]) &&
           (a->with_allele[1] & b->with_allele[0]) && (a->with_allele[1] & b->with_allele[1]);
}

/* Collects sites with each allele in at least two samples, and returns their count. */
static size_t collect_patterns(const cohort_t *cohort, const size_t *individual, size_t count,
                               pattern_t *pattern)
{
    size_t pattern_count = 0, site_count = min_size(cohort->site_count, MAX_VISITED_SITES);
    uint32_t previous = 0;
    for (size_t site = 0; site < site_count && pattern_count < MAX_INFORMATIVE_SITES; site++) {
        pattern_t next = {.distance_bp = fabs((double)cohort->position[site] - previous)};
        for (size_t k = 0; k < count; k++) {
            size_t row = 2 * individual[k] * cohort->row_words;
            if (cohort->missing == nullptr || !bits_get(cohort->missing + row, site))
                next.with_allele[bits_get(cohort->allele + row, site)] |= 1U << k;
        }
        if (__builtin_popcount(next.with_allele[0]) < 2 ||
            __builtin_popcount(next.with_allele[1]) < 2)
            continue;
        pattern[pattern_count++] = next;
        previous = cohort->position[site];
    }
    return pattern_count;
}

/* Uses the pairs closer than the geometric mean distance, where recombination matters least. */
static bool lacks_haplotypes(const pattern_t *pattern, size_t count)
{
    double mean_ln_distance = 0, adjacent = 0, unlinked = 0;
    for (size_t k = 1; k < count; k++)
        mean_ln_distance += log1p(pattern[k].distance_bp) / (double)(count - 1);
    for (size_t k = 1; k < count; k++)
        if (log1p(pattern[k].distance_bp) <= mean_ln_distance) {
            adjacent += has_four_gametes(&pattern[k], &pattern[k - 1]);
            unlinked += has_four_gametes(&pattern[k], &pattern[(k + count / 2) % count]);
        }
    return unlinked >= MIN_UNLINKED_VIOLATIONS && adjacent > MAX_HAPLOTYPE_RATIO * unlinked;
}

status_t reject_pseudo_haploid_calls(cohort_builder_t *self, error_info_t *error)
{
    const cohort_t *cohort = self->cohort;
    size_t individual[MAX_COMPARED_SAMPLES], homozygous_count = 0, max_heterozygous = 0;
    for (size_t i = 0; i < cohort->individual_count; i++)
        max_heterozygous = max_size(max_heterozygous, cohort->individual[i].heterozygous_sites);
    double limit = MAX_HETEROZYGOUS_FRACTION * (double)max_heterozygous;
    for (size_t i = 0; i < cohort->individual_count; i++) {
        const individual_t *sample = &cohort->individual[i];
        if ((double)sample->heterozygous_sites > limit || sample->called_bp == 0)
            continue;
        if (homozygous_count < MAX_COMPARED_SAMPLES)
            individual[homozygous_count] = i;
        homozygous_count++;
    }
    if (homozygous_count < MIN_SAMPLES)
        return STATUS_OK;
    pattern_t *pattern = arena_array(&self->arena, pattern_t, MAX_INFORMATIVE_SITES);
    if (pattern == nullptr)
        return set_memory_error(error);
    size_t compared_count = min_size(homozygous_count, MAX_COMPARED_SAMPLES);
    if (!lacks_haplotypes(pattern, collect_patterns(cohort, individual, compared_count, pattern)))
        return STATUS_OK;
    error_info_set(error, "datasets",
                   "%zu samples, such as %.60s, have no heterozygous sites and no continuous "
                   "haplotypes, as pseudo-haploid calls from one random read do; call diploid "
                   "genotypes or leave them out with `samples`. If they are inbred lines, write "
                   "their calls as haploid",
                   homozygous_count, cohort->individual[individual[0]].name);
    return cohort_builder_reject_unusable(self, "pseudo_haploid", error);
}
