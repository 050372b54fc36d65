#include "screening/kinship_pairs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parallel.h"

/* Genotypes that differ by under this fraction of what unrelated ones do are one genome's. Parent
 * and child, and siblings, differ by a half. */
static constexpr double MAX_DUPLICATE_DIFFERENCE = 0.15;

/* A quarter of the sites dismisses most pairs: this is over two of its standard errors below
 * MIN_KINSHIP. Few members are compared at every site. */
static constexpr double MIN_COARSE_KINSHIP = 0.03;
static constexpr size_t MIN_MEMBERS_FOR_COARSE = 512;

/* Relative to an outbred individual's. Below this range the members are selfers, whose
 * heterozygosity is no measure of their population's. */
static constexpr double MIN_ISOLATE_HETEROZYGOSITY = 0.3;
static constexpr double MAX_ISOLATE_HETEROZYGOSITY = 0.95;

/* A task compares this many members with all earlier ones, so that it reads each of those once. */
static constexpr size_t MEMBERS_PER_TASK = 32;

typedef struct {
    const screening_state_t *screening;
    const kinship_test_t *test;
    kinship_pair_t *pair; /* [members][MAX_PAIRS_PER_MEMBER]; a kinship of 0 marks an empty slot */

} search_t;

static bool test_pair(const search_t *self, uint32_t i, uint32_t j, kinship_pair_t *pair)
{
    const site_sample_t *sample = &self->screening->site_sample;
    double unrelated = self->test->outbred[i] < self->test->outbred[j] ? self->test->outbred[i]
                                                                       : self->test->outbred[j];
    if (sample->member_count >= MIN_MEMBERS_FOR_COARSE &&
        site_sample_estimate_distance(sample, i, j) > (1 - MIN_COARSE_KINSHIP) * unrelated)
        return false;
    double distance = site_sample_compute_distance(sample, i, j),
           kinship = 1 - distance / unrelated;
    if (!(kinship > MIN_KINSHIP))
        return false;
    double identical =
        (site_sample_compute_distance(sample, i, i) + site_sample_compute_distance(sample, j, j)) /
        4;
    bool is_duplicate = distance - identical < MAX_DUPLICATE_DIFFERENCE * (unrelated - identical);
    /* The members of an isolate resemble each other only as much as their own two haplotypes do. */
    double heterozygosity = 2 * identical;
    if (heterozygosity > MIN_ISOLATE_HETEROZYGOSITY * unrelated &&
        heterozygosity < MAX_ISOLATE_HETEROZYGOSITY * unrelated)
        kinship = 1 - distance / heterozygosity;
    if (!is_duplicate && kinship <= self->test->min_kinship)
        return false;
    *pair = (kinship_pair_t){{i, j}, (float)kinship, is_duplicate};
    return true;
}

static void search_members(void *context, size_t task, size_t)
{
    const search_t *self = context;
    const bool *marked = self->screening->marked;
    size_t first = task * MEMBERS_PER_TASK, count[MEMBERS_PER_TASK] = {};
    size_t end = min_size(first + MEMBERS_PER_TASK, self->screening->site_sample.member_count);
    for (size_t i = end; i-- > 0;)
        for (size_t j = max_size(first, i + 1); j < end && !marked[i]; j++)
            if (!marked[j] && count[j - first] < MAX_PAIRS_PER_MEMBER)
                count[j - first] +=
                    test_pair(self, (uint32_t)i, (uint32_t)j,
                              &self->pair[j * MAX_PAIRS_PER_MEMBER + count[j - first]]);
}

static int compare_pairs(const void *a, const void *b)
{
    const kinship_pair_t *first = a, *second = b;
    if (first->is_duplicate != second->is_duplicate)
        return second->is_duplicate - first->is_duplicate;
    if (first->kinship != second->kinship)
        return first->kinship > second->kinship ? -1 : 1;
    size_t side = first->member[0] == second->member[0];
    return first->member[side] < second->member[side] ? -1 : 1;
}

void kinship_pairs_find(kinship_pairs_t *self, const screening_state_t *screening,
                        const kinship_test_t *test)
{
    size_t member_count = screening->site_sample.member_count,
           slot_count = member_count * MAX_PAIRS_PER_MEMBER;

    memset(self->pair, 0, slot_count * sizeof *self->pair);
    parallel_for(screening->request->threads, divide_up(member_count, MEMBERS_PER_TASK),
                 search_members, &(search_t){screening, test, self->pair});
    *self = (kinship_pairs_t){.pair = self->pair};
    for (size_t slot = 0; slot < slot_count; slot++) {
        if (self->pair[slot].kinship == 0)
            continue;
        self->is_truncated |= (slot + 1) % MAX_PAIRS_PER_MEMBER == 0;
        self->pair[self->count++] = self->pair[slot];
    }
    qsort(self->pair, self->count, sizeof *self->pair, compare_pairs);
}
