/* Duplicates and close relatives. They turn singletons into doubletons, as a recent crash does. */
#include <math.h>
#include <string.h>

#include "screening/kinship_pairs.h"
#include "screening/recent_size.h"

static constexpr int ERROR_PAIRS = 33;
static constexpr double MAX_RUN_FRACTION = 0.9; /* past it, heterozygosity outside runs is noise */
static constexpr double MIN_DISTANCE_RATIO = 0.8; /* of the greatest distance to heterozygosity */

/* The related pairs as a graph. End 2p + side is one side of pair p; lists hold an end plus 1. */
typedef struct {
    screening_state_t *screening;
    kinship_pairs_t pairs;
    size_t remaining_count; /* the pairs with neither member marked */
    uint32_t *degree;       /* [members] of those pairs */
    uint32_t *first_end;    /* [members] */
    uint32_t *next_end;     /* [2 pairs] */
    name_list_t duplicates, relatives;
} kinship_graph_t;

/* In a small genome or a small population, chance alone gives some pairs a high kinship. The
 * threshold is set by a typical pair's standard error, and rises with the number of pairs; and one
 * shared segment, in one of the four pairs of haplotypes, is never enough. */
static double compute_chance_kinship(screening_state_t *self)
{
    const site_sample_t *sample = &self->site_sample;
    size_t n = sample->member_count, count = min_size(n, ERROR_PAIRS);
    for (size_t k = 0; k < count; k++) {
        size_t i = k * n / count, j = (i + 1) % n;
        contrast_t contrast = {};
        site_sample_add_contrast(sample, i, j, 1, contrast.near);
        site_sample_add_contrast(sample, i, i, 0.5, contrast.far);
        site_sample_add_contrast(sample, j, j, 0.5, contrast.far);
        self->value[k] = site_sample_compute_excess(sample, &contrast).standard_error;
    }
    return fmax(screening_compute_median(self, count) * (2 + sqrt(4 * log(n))),
                CHANCE_LENGTH / (4 * sample->differences));
}

/* A member's heterozygosity, with its runs filled in as far as its distance from the rest
 * supports. It is capped by the greatest distance, if near it, so that an excess of heterozygotes
 * does not make every pair related. */
static double compute_outbred_distance(const screening_state_t *self, size_t i)
{
    const distance_summary_t *others = &self->site_sample.summary[i];
    double fraction = homozygosity_sum_fraction(&self->homozygosity[i], MIN_RUN_LENGTH);
    double distance = site_sample_compute_distance(&self->site_sample, i, i);
    distance = fraction > MAX_RUN_FRACTION
                   ? others->mean
                   : fmax(distance, fmin(distance / (1 - fraction), others->mean));
    return others->maximum > MIN_DISTANCE_RATIO * distance ? fmin(distance, others->maximum)
                                                           : distance;
}

static void link_pairs(kinship_graph_t *self)
{
    size_t member_count = self->screening->site_sample.member_count;
    memset(self->degree, 0, member_count * sizeof *self->degree);
    memset(self->first_end, 0, member_count * sizeof *self->first_end);
    for (uint32_t end = 0; end < 2 * self->pairs.count; end++) {
        uint32_t member = self->pairs.pair[end / 2].member[end % 2];
        self->degree[member]++;
        self->next_end[end] = self->first_end[member];
        self->first_end[member] = end + 1;
    }
    self->remaining_count = self->pairs.count;
}

/* Excludes the member with more relatives (so a child, and not its parents), then the one with
 * fewer called bases, then the later. */
static void exclude_one_member(kinship_graph_t *self, const kinship_pair_t *pair)
{
    screening_state_t *screening = self->screening;
    uint32_t i = pair->member[0], j = pair->member[1];
    bool excludes_first = self->degree[i] != self->degree[j]
                              ? self->degree[i] > self->degree[j]
                              : screening_get_individual(screening, i)->called_bp <
                                    screening_get_individual(screening, j)->called_bp;
    uint32_t excluded = excludes_first ? i : j;
    screening->marked[excluded] = true;
    self->remaining_count -= self->degree[excluded];
    for (uint32_t end = self->first_end[excluded]; end-- > 0; end = self->next_end[end])
        self->degree[self->pairs.pair[end / 2].member[1 - end % 2]]--;
    const char *name = screening_get_name(screening, excluded);
    const char *other_name = screening_get_name(screening, excludes_first ? j : i);
    if (pair->is_duplicate)
        name_list_add(&self->duplicates, "%.60s (of %.60s)", name, other_name);
    else
        name_list_add(&self->relatives, "%.50s (kinship %.2f with %.50s)", name, pair->kinship,
                      other_name);
}

/* Excludes every duplicate, then the closest relatives until the rest are as few as expected. */
static status_t exclude_members(kinship_graph_t *self, error_info_t *error)
{
    const bool *marked = self->screening->marked;
    for (const kinship_pair_t *pair = self->pairs.pair; pair < self->pairs.pair + self->pairs.count;
         pair++) {
        if (marked[pair->member[0]] || marked[pair->member[1]])
            continue;
        if (!pair->is_duplicate) {
            TRY(recent_size_estimate(self->screening, error));
            if ((double)self->remaining_count <=
                recent_size_count_plausible_relatives(self->screening))
                break;
        }
        exclude_one_member(self, pair);
    }
    return STATUS_OK;
}

static void add_findings(kinship_graph_t *self)
{
    findings_t *findings = self->screening->findings;
    if (self->duplicates.count > 0)
        findings_add(
            findings, "duplicate_samples",
            "Duplicates are left out of the fit, since they would look like a recent crash: %s.",
            name_list_finish(&self->duplicates));
    if (self->relatives.count > 0)
        findings_add(findings, "related_samples",
                     "Close relatives of other samples are left out of the fit, since they would "
                     "look like a recent crash: %s.",
                     name_list_finish(&self->relatives));
    if (self->remaining_count > 0)
        findings_add(
            findings, "small_population",
            "The fit keeps the close relatives in %zu of the pairs of samples. A random sample "
            "holds as many "
            "from a population of about %.0f, which is what the long runs of homozygosity imply.",
            self->remaining_count, self->screening->recent_size);
}

status_t screening_check_relatives(screening_state_t *self, arena_t *arena, error_info_t *error)
{
    size_t member_count = self->site_sample.member_count,
           capacity = member_count * MAX_PAIRS_PER_MEMBER;
    if (4 * self->site_sample.differences < CHANCE_LENGTH)
        return STATUS_OK;
    if (self->request->max_compared_count > 0 && member_count > self->request->max_compared_count) {
        findings_add(self->findings, "relatives_not_checked",
                     "A summary of over %zu samples does not look for duplicates and relatives. "
                     "Each fit does.",
                     self->request->max_compared_count);
        return STATUS_OK;
    }
    double *outbred = arena_array(arena, double, member_count);
    kinship_graph_t graph = {.screening = self,
                             .pairs.pair = arena_array(arena, kinship_pair_t, capacity),
                             .degree = arena_array(arena, uint32_t, member_count),
                             .first_end = arena_array(arena, uint32_t, member_count),
                             .next_end = arena_array(arena, uint32_t, 2 * capacity)};
    if (arena->failed)
        return set_memory_error(error);
    for (size_t i = 0; i < member_count; i++)
        outbred[i] = compute_outbred_distance(self, i);
    kinship_test_t test = {outbred, fmax(MIN_KINSHIP, compute_chance_kinship(self))};
    do {
        kinship_pairs_find(&graph.pairs, self, &test);
        link_pairs(&graph);
        TRY(exclude_members(&graph, error));
    } while (graph.pairs.is_truncated && graph.remaining_count < graph.pairs.count);
    add_findings(&graph);
    return STATUS_OK;
}
