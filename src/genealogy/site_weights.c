/* The weights of each site. */
#include <math.h>
#include <string.h>

#include "dataset/bits.h"
#include "genealogy/panel.h"

/* A thread also ends when its sister branch recombines, or when another lineage joins its own, so
 * it breaks MAX - DEFICIT / n² times for each crossover on its own branch, among n haplotypes. Both
 * constants make the ages unbiased in simulations. */
static constexpr double MAX_BREAKS_PER_CROSSOVER = 1.95;
static constexpr double BREAK_DEFICIT = 8;

/* The weights of a derived allele that the parent lacks, and of one that only the parent has. */
static constexpr double CHILD_ONLY_WEIGHT = 0.01;
static constexpr double PARENT_ONLY_WEIGHT = 0.05;

/* The weight of a redraw is right only for short steps: across a centromere or a hotspot it would
 * force every thread to be young. */
static constexpr double MAX_CROSSING = 0.5;

static constexpr float MIN_TRUE_PROBABILITY = 0.02F;

weighted_sites_t weighted_sites_init(arena_t *arena, size_t haplotype_count, size_t capacity)
{
    return (weighted_sites_t){.haplotype_count = haplotype_count,
                              .site = arena_array(arena, site_weights_t, capacity),
                              .call = arena_array(arena, uint8_t, (capacity * haplotype_count))};
}

/* The derived allele follows the AA tag, or else is the minor allele. */
static void load_calls(const haplotype_panel_t *panel, size_t s, site_weights_t *site,
                       uint8_t *call)
{
    const cohort_t *cohort = panel->cohort;
    const size_t n = panel->haplotype_count;
    size_t count[CALLS] = {};
    for (size_t h = 0; h < n; h++) {
        const size_t row = panel->haplotype[h] * cohort->row_words;
        bool missing = cohort->missing != nullptr && bits_get(cohort->missing + row, s);
        call[h] = missing ? CALL_MISSING : bits_get(cohort->allele + row, s);
        count[call[h]]++;
    }
    bool known = cohort->ancestral_known != nullptr && bits_get(cohort->ancestral_known, s);
    bool flip = known ? bits_get(cohort->ancestral_is_alt, s) : count[1] > count[0];
    for (size_t h = 0; flip && h < n; h++)
        call[h] ^= call[h] != CALL_MISSING;
    site->carriers = (float)count[!flip];
    site->frequency = site->carriers / (float)(count[0] + count[1]);
}

/* Of mutation events that are seen, per called base and unit of time. */
static double get_event_rate(const haplotype_panel_t *panel)
{
    return panel->mutation_rate * panel->unit_gen *
           observation_get_retained_fraction(&panel->observation);
}

/* A parent with no call counts as the average of those that have one; a weight of 1 would make a
 * poorly called haplotype everyone's closest relative. */
static void weigh_copies(const haplotype_panel_t *panel, site_weights_t *site)
{
    const double derived[CALLS] = {0, 1, site->frequency};
    for (int parent = 0; parent < CALLS; parent++) {
        double d = derived[parent];
        site->ln_copy[CALL_ANCESTRAL][parent] = logf((float)(1 - d + d * PARENT_ONLY_WEIGHT));
        site->ln_copy[CALL_DERIVED][parent] = logf(
            (float)(site->carriers == 1 ? get_event_rate(panel) : d + (1 - d) * CHILD_ONLY_WEIGHT));
        site->ln_copy[CALL_MISSING][parent] = 0;
    }
}

static double get_breaks_per_crossover(const haplotype_panel_t *panel)
{
    const double n = (double)panel->haplotype_count;
    return MAX_BREAKS_PER_CROSSOVER - BREAK_DEFICIT / (n * n);
}

static void weigh_gap(const haplotype_panel_t *panel, site_gap_t gap, site_weights_t *site)
{
    site->exposure = (float)(get_event_rate(panel) * gap.called_bp);
    site->crossing =
        (float)fmin(get_breaks_per_crossover(panel) * gap.morgans * panel->unit_gen, MAX_CROSSING);
    site->ln_crossing = logf(site->crossing);
}

/* The latest singleton of one haplotype. */
typedef struct {
    site_weights_t *site; /* nullptr before the first */
    uint32_t position;
    double exposure; /* from the start of the span */
    double gap;      /* in exposure, from the singleton before; negative if there was none */
} last_singleton_t;

/* Jensen's bound holds for any weight, and is tight at the probability that the singleton is true.
 * Singletons come at the rate t + false_time, so the gaps on its two sides estimate that. */
static void set_bound(site_weights_t *site, double gap_before, double train_and_measure_gap)
{
    double gap = gap_before < 0 || train_and_measure_gap < 0
                     ? fmax(fmax(gap_before, train_and_measure_gap), 0)
                     : (gap_before + train_and_measure_gap) / 2;
    float weight = fmaxf(1 - site->false_time * (float)gap, MIN_TRUE_PROBABILITY);
    site->true_probability = weight;
    site->bound_offset =
        weight == 1 ? 0
                    : (1 - weight) * logf(site->false_time / (1 - weight)) - weight * logf(weight);
}

/* A singleton may be a false call, or just after another of its carrier's, part of the same
 * multinucleotide mutation. */
static void weigh_false_singletons(weighted_sites_t *self, const haplotype_panel_t *panel)
{
    const observation_t *observation = &panel->observation;
    const size_t n = self->haplotype_count;
    last_singleton_t last[PANEL_MAX_HAPLOTYPES] = {};
    double exposure = 0;
    for (size_t l = 0; l < self->span.count; l++) {
        site_weights_t *site = &self->site[l];
        exposure += site->exposure;
        site->false_time = site->bound_offset = 0;
        site->true_probability = 1;
        if (site->carriers != 1)
            continue;
        const uint8_t *call = self->call + l * n;
        last_singleton_t *previous = &last[(const uint8_t *)memchr(call, CALL_DERIVED, n) - call];
        uint32_t position = panel->position[self->span.first + l];
        double false_rate = observation->false_heterozygote_rate / 2;
        if (previous->site != nullptr &&
            position - previous->position <= observation->multinucleotide_bp)
            false_rate += observation->multinucleotide_fraction / observation->multinucleotide_bp;
        site->false_time = (float)(false_rate / get_event_rate(panel));
        double gap = previous->site != nullptr ? exposure - previous->exposure : -1;
        if (previous->site != nullptr)
            set_bound(previous->site, previous->gap, gap);
        set_bound(site, gap, -1);
        *previous = (last_singleton_t){site, position, exposure, gap};
    }
}

void weighted_sites_load(weighted_sites_t *self, const haplotype_panel_t *panel, site_range_t span)
{
    self->span = span;
    for (size_t l = 0; l < span.count; l++) {
        size_t s = span.first + l;
        load_calls(panel, panel->cohort_site[s], &self->site[l],
                   self->call + l * self->haplotype_count);
        weigh_copies(panel, &self->site[l]);
        weigh_gap(panel, panel_measure_gap(panel, span.contig, s), &self->site[l]);
    }
    weigh_false_singletons(self, panel);
}

weighted_sites_t weighted_sites_slice(const weighted_sites_t *self, site_range_t span)
{
    size_t skipped = span.first - self->span.first;
    return (weighted_sites_t){span, self->haplotype_count, self->site + skipped,
                              self->call + skipped * self->haplotype_count};
}

double weighted_sites_get_recombination_rate(const weighted_sites_t *self,
                                             const haplotype_panel_t *panel)
{
    if (panel->map == nullptr || self->span.count < 2)
        return panel->recombination_rate;
    const uint32_t *position = panel->position + self->span.first;
    double crossing = 0;
    for (size_t l = 1; l < self->span.count; l++)
        crossing += self->site[l].crossing;
    return crossing / (get_breaks_per_crossover(panel) * panel->unit_gen) /
           fmax(position[self->span.count - 1] - position[0], 1);
}
