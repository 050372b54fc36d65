#include "screening/screen.h"

#include <math.h>
#include <string.h>

#include "screening/recent_size.h"
#include "screening/structure.h"

/* Shorter runs are mostly the population's own history, and stay in view. */
static constexpr double RUN_EXCLUDED = 2 * MIN_RUN_LENGTH;
static constexpr double MIN_DEFICIT = 0.04; /* of heterozygotes: F_IS */

static constexpr double MAX_CHANCE_DEFICIT = 0.8;
static constexpr double MIN_STANDARD_ERRORS = 4;

/* The mean fraction in runs from which haplotypes of different members are paired. */
static constexpr double MIN_RUNS_PHASED = 0.2;
static constexpr double MIN_RUNS_UNPHASED = 0.6;

/* A pair allows for missed heterozygotes, but the spectrum cannot: it would lose its singletons. */
static constexpr double MAX_MISSED = 0.03;

/* How the retained members become pairs. */
typedef enum {
    PLAN_WITHIN,       /* each member's own two haplotypes */
    PLAN_EXCLUDE_RUNS, /* the same, without its long runs */
    PLAN_ACROSS,       /* one haplotype each of two members */
    PLAN_RUNS_ACROSS   /* the same without phase, so only within runs, where none is needed */
} plan_t;

typedef struct {
    screening_state_t screening;
    structure_t structure; /* of the retained members */
    plan_t plan;
    bool spectrum;
    structure_t found;       /* `structure` before any group was dropped */
    uint32_t *found_members; /* the members that it indexes */
} screening_decision_t;

static peers_t get_group(const screening_decision_t *self, size_t g)
{
    const size_t *start = self->structure.start + g;
    return (peers_t){self->screening.retained + start[0], start[1] - start[0]};
}

/* The retained member after the k-th, around its own group. */
static uint32_t get_neighbour(const screening_decision_t *self, size_t k)
{
    const size_t *start = self->structure.start;
    while (start[1] <= k)
        start++;
    return self->screening.retained[k + 1 < start[1] ? k + 1 : start[0]];
}

static void merge_groups(screening_decision_t *self)
{
    self->structure.group_count = 1;
    self->structure.start[1] = self->screening.retained_count;
}

static void drop_marked(screening_decision_t *self)
{
    screening_state_t *screening = &self->screening;
    size_t left = 0;
    for (size_t g = 0, k = 0; g < self->structure.group_count; g++) {
        for (; k < self->structure.start[g + 1]; k++)
            if (!screening->marked[screening->retained[k]])
                screening->retained[left++] = screening->retained[k];
        self->structure.start[g + 1] = left;
    }
    screening->retained_count = left;
}

/* `is_uniform` is false if some group's heterozygosities disagree. */
static status_t check_outliers(screening_decision_t *self, bool *is_uniform, error_info_t *error)
{
    *is_uniform = true;
    for (size_t g = 0; g < self->structure.group_count; g++)
        TRY(screening_check_inbred(&self->screening, get_group(self, g), error));
    drop_marked(self);
    for (size_t g = 0; g < self->structure.group_count; g++)
        *is_uniform &= screening_check_heterozygosity(&self->screening, get_group(self, g));
    drop_marked(self);
    return STATUS_OK;
}

static size_t find_largest_group(const screening_decision_t *self)
{
    size_t largest = 0;
    for (size_t g = 1; g < self->structure.group_count; g++)
        if (get_group(self, g).count > get_group(self, largest).count)
            largest = g;
    return largest;
}

static double compute_mean_heterozygosity(const screening_decision_t *self, size_t g)
{
    peers_t peers = get_group(self, g);
    double sum = 0;
    for (size_t k = 0; k < peers.count; k++)
        sum += self->screening.homozygosity[peers.member[k]].heterozygosity;
    return sum / peers.count;
}

/* Miscalled sites also set a sample apart, so its heterozygosity is worth telling. */
static void exclude_minor_groups(screening_decision_t *self, size_t largest)
{
    screening_state_t *screening = &self->screening;
    double reference = fmax(compute_mean_heterozygosity(self, largest), 1e-12);
    name_list_t names = {};
    for (size_t g = 0; g < self->structure.group_count; g++)
        for (size_t k = 0; g != largest && k < get_group(self, g).count; k++) {
            uint32_t member = get_group(self, g).member[k];
            screening->marked[member] = true;
            name_list_add(&names, "%.100s (%.2f)", screening_get_name(screening, member),
                          screening->homozygosity[member].heterozygosity / reference);
        }
    findings_add(screening->findings, "population_structure",
                 "Samples that stand apart from the rest (F_ST %.2f), as those from another "
                 "population or with many miscalled sites do, are left out of the fit. With their "
                 "heterozygosity as a multiple of the rest's: %s.",
                 self->structure.fst, name_list_finish(&names));
    drop_marked(self);
    merge_groups(self);
}

/* A group of two thirds is the population, and the rest are excluded. Short of that no group can
 * claim to be, and only the spectrum, which takes all as one population, has to go. */
static status_t check_structure(screening_decision_t *self, arena_t *scratch, error_info_t *error)
{
    screening_state_t *screening = &self->screening;
    structure_t *structure = &self->structure;
    TRY(structure_find(structure, screening, error));
    if (structure->group_count == 1)
        return STATUS_OK;
    self->found = *structure;
    self->found_members = arena_array(scratch, uint32_t, screening->retained_count);
    if (self->found_members == nullptr)
        return set_memory_error(error);
    memcpy(self->found_members, screening->retained, screening->retained_count * sizeof(uint32_t));
    size_t largest = find_largest_group(self);
    if (3 * get_group(self, largest).count >= 2 * screening->retained_count) {
        exclude_minor_groups(self, largest);
        return STATUS_OK;
    }
    name_list_t names = {};
    for (size_t k = 0; k < get_group(self, largest).count; k++)
        name_list_add(&names, "%.100s",
                      screening_get_name(screening, get_group(self, largest).member[k]));
    self->spectrum = false;
    findings_add(screening->findings, "population_structure",
                 "The samples fall into %zu populations (F_ST %.2f), one of which is %s. The curve "
                 "is their average, fitted without the frequency spectrum; use samples to fit one, "
                 "or populations to fit two.",
                 structure->group_count, structure->fst, name_list_finish(&names));
    return STATUS_OK;
}

/* F_IS, within groups; 0 unless it is beyond chance. */
static double compute_heterozygote_deficit(const screening_decision_t *self)
{
    const screening_state_t *screening = &self->screening;
    if (screening->site_sample.member_count == 0)
        return 0;
    contrast_t contrast = {};
    for (size_t k = 0; k < screening->retained_count; k++) {
        uint32_t member = screening->retained[k];
        site_sample_add_contrast(&screening->site_sample, member, member,
                                 1 / (1 - screening_get_individual(screening, member)->missed_rate),
                                 contrast.near);
        site_sample_add_contrast(&screening->site_sample, member, get_neighbour(self, k), 1,
                                 contrast.far);
    }
    excess_t deficit = site_sample_compute_excess(&screening->site_sample, &contrast);
    double one_run =
        CHANCE_LENGTH / (screening->retained_count * screening->site_sample.differences);
    return deficit.value > fmax(fmax(MIN_DEFICIT, fmin(one_run, MAX_CHANCE_DEFICIT)),
                                MIN_STANDARD_ERRORS * deficit.standard_error)
               ? deficit.value
               : 0;
}

static double compute_mean_run_fraction(const screening_state_t *screening)
{
    double sum = 0;
    for (size_t k = 0; k < screening->retained_count; k++)
        sum += homozygosity_sum_fraction(&screening->homozygosity[screening->retained[k]],
                                         MIN_RUN_LENGTH);
    return sum / screening->retained_count;
}

static bool are_all_phased(const screening_state_t *screening)
{
    for (size_t k = 0; k < screening->retained_count; k++)
        if (!screening_get_individual(screening, screening->retained[k])->phased)
            return false;
    return true;
}

/* Runs are no sign of inbreeding where the members are as much alike as each is to itself: that is
 * a small population, and the fit must see it. */
static status_t check_mating(screening_decision_t *self, error_info_t *error)
{
    screening_state_t *screening = &self->screening;
    double deficit = compute_heterozygote_deficit(self),
           fraction = compute_mean_run_fraction(screening);
    if (deficit == 0)
        return STATUS_OK;
    TRY(recent_size_estimate(screening, error));
    if (deficit < recent_size_compute_chance_deficit(screening))
        return STATUS_OK;
    if (fraction < deficit / 2) {
        self->spectrum = false;
        findings_add(screening->findings, "heterozygote_deficit",
                     "The samples have %.0f%% fewer heterozygotes than random mating would give, "
                     "and not in runs, so the frequency spectrum is not used. They may come from "
                     "several populations, or have low coverage (see missed_heterozygotes).",
                     100 * deficit);
        return STATUS_OK;
    }
    if (screening->cohort->has_marker_data)
        return STATUS_OK; /* the linkage term removes what inbreeding adds at every distance */
    if (fraction > MIN_RUNS_PHASED && are_all_phased(screening))
        self->plan = PLAN_ACROSS;
    else
        self->plan = fraction > MIN_RUNS_UNPHASED ? PLAN_RUNS_ACROSS : PLAN_EXCLUDE_RUNS;
    findings_add(screening->findings, "inbred_cohort",
                 "The samples are inbred or selfing (F = %.2f), which would look like a recent "
                 "crash, so the fit %s.",
                 deficit,
                 self->plan == PLAN_EXCLUDE_RUNS ? "leaves out their long runs of homozygosity"
                                                 : "pairs haplotypes of different samples");
    return STATUS_OK;
}

static void check_single_sample(screening_decision_t *self)
{
    screening_state_t *screening = &self->screening;
    const homozygosity_t *runs = &screening->homozygosity[screening->retained[0]];
    if (!screening_is_single_sample_inbred(runs))
        return;
    self->plan = PLAN_EXCLUDE_RUNS;
    findings_add(screening->findings, "inbred_samples",
                 "%.100s has %.0f%% of its genome in runs of homozygosity as long as those of a "
                 "child of relatives. They are left out of the fit, which therefore cannot show a "
                 "very recent crash; more samples could.",
                 screening_get_name(screening, screening->retained[0]),
                 100 * homozygosity_sum_fraction(runs, RUN_EXCLUDED));
}

/* Relatives go first, as a family looks like structure; and structure next, as populations
 * differ in their runs and heterozygosity, and a mixture of them lacks heterozygotes. */
static status_t run_checks(screening_decision_t *self, arena_t *scratch, error_info_t *error)
{
    screening_state_t *screening = &self->screening;
    TRY(screening_measure(screening, scratch, error));
    merge_groups(self);
    if (screening->site_sample.member_count > 0) {
        TRY(screening_check_relatives(screening, scratch, error));
        drop_marked(self);
        TRY(check_structure(self, scratch, error));
    }
    bool is_uniform;
    TRY(check_outliers(self, &is_uniform, error));
    if (screening->retained_count == 1)
        check_single_sample(self);
    else
        TRY(check_mating(self, error));
    if (!is_uniform && self->plan == PLAN_WITHIN) {
        self->spectrum = false;
        findings_add(screening->findings, "heterozygosity_outlier",
                     "Heterozygosity differs between the samples by more than one population "
                     "allows, and no majority agrees. The curve is their average, fitted without "
                     "the frequency spectrum; check their coverage, and use samples to choose.");
    }
    return STATUS_OK;
}

static status_t choose_exclusions(sample_selection_t *self, const screening_decision_t *decision,
                                  arena_t *arena, error_info_t *error)
{
    const screening_state_t *screening = &decision->screening;
    bool inside = decision->plan == PLAN_EXCLUDE_RUNS;
    for (size_t k = 0; k < screening->retained_count; k++) {
        cohort_exclusion_t *excluded = &self->excluded[self->excluded_count];
        excluded->individual = screening->individual[screening->retained[k]];
        TRY(homozygosity_get_ranges(&screening->homozygosity[screening->retained[k]],
                                    &screening->windows, inside ? RUN_EXCLUDED : MIN_RUN_LENGTH,
                                    inside, arena, &excluded->range, &excluded->range_count,
                                    error));
        self->excluded_count += excluded->range_count > 0;
    }
    return STATUS_OK;
}

static status_t fill_selection(sample_selection_t *self, const screening_decision_t *decision,
                               arena_t *arena, error_info_t *error)
{
    const screening_state_t *screening = &decision->screening;
    size_t count = screening->retained_count;
    *self = (sample_selection_t){.retained_count = count};
    self->pair = arena_array(arena, pair_t, count);
    self->haplotype = arena_array(arena, uint32_t, 2 * count);
    self->excluded = arena_array(arena, cohort_exclusion_t, count);
    self->retained = arena_array(arena, uint32_t, count);
    if (arena->failed)
        return set_memory_error(error);
    bool across = decision->plan == PLAN_ACROSS || decision->plan == PLAN_RUNS_ACROSS;
    for (size_t k = 0; k < count; k++) {
        uint32_t individual = self->retained[k] = screening->individual[screening->retained[k]];
        uint32_t other = across ? screening->individual[get_neighbour(decision, k)] : individual;
        if (!across || other != individual)
            self->pair[self->pair_count++] = (pair_t){2 * individual, 2 * other + 1};
        if (!decision->spectrum ||
            (screening->cohort->individual[individual].missed_rate > MAX_MISSED &&
             !screening->cohort->individual[individual].has_corrected_counts))
            continue;
        self->haplotype[self->haplotype_count++] = 2 * individual;
        if (!across)
            self->haplotype[self->haplotype_count++] = 2 * individual + 1;
    }
    if (decision->plan == PLAN_EXCLUDE_RUNS || decision->plan == PLAN_RUNS_ACROSS)
        return choose_exclusions(self, decision, arena, error);
    return STATUS_OK;
}

static status_t record_groups(sample_selection_t *self, const screening_decision_t *decision,
                              arena_t *arena, error_info_t *error)
{
    const structure_t *found = &decision->found;
    size_t member_count = found->start[found->group_count];
    self->group_count = found->group_count;
    self->group_fst = found->fst;
    self->group_start = arena_array(arena, size_t, found->group_count + 1);
    self->grouped = arena_array(arena, uint32_t, member_count);
    if (arena->failed)
        return set_memory_error(error);
    memcpy(self->group_start, found->start, (found->group_count + 1) * sizeof(size_t));
    for (size_t k = 0; k < member_count; k++)
        self->grouped[k] = decision->screening.individual[decision->found_members[k]];
    return STATUS_OK;
}

status_t screen_run(sample_selection_t *self, const screening_request_t *request, arena_t *arena,
                    findings_t *findings, error_info_t *error)
{
    arena_t scratch = {};
    screening_decision_t decision = {.spectrum = request->cohort->joint};
    status_t status = screening_init(&decision.screening, request, &scratch, findings, error);
    if (status == STATUS_OK)
        status = run_checks(&decision, &scratch, error);
    if (status == STATUS_OK)
        status = fill_selection(self, &decision, arena, error);
    if (status == STATUS_OK)
        status = record_groups(self, &decision, arena, error);
    arena_free(&scratch);
    return status;
}

status_t screen_skip(sample_selection_t *self, const screening_request_t *request, arena_t *arena,
                     error_info_t *error)
{
    screening_decision_t decision = {.spectrum = request->cohort->joint};
    TRY(screening_init(&decision.screening, request, arena, nullptr, error));
    return fill_selection(self, &decision, arena, error);
}
