#include "genealogy/panel.h"

#include <math.h>

#include "genealogy/branch.h"
#include "tmrca/rows.h"

/* An interval of this many mean gaps with no variant is far more often unmasked missing sequence
 * than real, and counts as one mean gap. */
static constexpr double MAX_GAP_RATIO = 50;
/* The lowest local recombination rate over the mean: a flat map must not forbid breakpoints. */
static constexpr double MIN_RATE_RATIO = 0.01;

static status_t check_cohort(const cohort_t *cohort, size_t max_haplotypes, error_info_t *error)
{
    const size_t n = 2 * cohort->individual_count;
    if (!cohort->joint || cohort->bin_bp > 0)
        return set_field_error(error, ERR_INPUT, "datasets",
                               "a genealogy compares haplotypes site by site, so it needs phased "
                               "genotypes that were called together; tmrca works on these data");
    if (n < PANEL_MIN_HAPLOTYPES)
        return set_field_error(error, ERR_INPUT, "samples",
                               "a genealogy needs at least %d haplotypes, and there are %zu; tmrca "
                               "gives the coalescence times of a pair",
                               PANEL_MIN_HAPLOTYPES, n);
    if (n > max_haplotypes)
        return set_field_error(
            error, ERR_LIMIT, "samples",
            "a genealogy takes at most %zu haplotypes, and there are %zu; choose up "
            "to %zu diploid samples",
            max_haplotypes, n, max_haplotypes / 2);
    for (size_t i = 0; i < cohort->individual_count; i++)
        if (!cohort->individual[i].phased)
            return set_field_error(
                error, ERR_INPUT, "samples",
                "sample %s is unphased, or phased only within short phase sets (PS), and a "
                "genealogy compares haplotypes across "
                "samples; phase the data (with SHAPEIT or Beagle, for example), or choose only "
                "phased samples",
                cohort->individual[i].name);
    return STATUS_OK;
}

/* Which of 64 sites show both alleles. */
static uint64_t find_segregating_sites(const haplotype_panel_t *self, size_t word)
{
    const cohort_t *cohort = self->cohort;
    uint64_t alternative = 0, reference = 0;
    for (size_t h = 0; h < self->haplotype_count; h++) {
        size_t at = self->haplotype[h] * cohort->row_words + word;
        alternative |= cohort->allele[at];
        reference |= ~(cohort->allele[at] | (cohort->missing != nullptr ? cohort->missing[at] : 0));
    }
    return alternative & reference;
}

static void list_sites(haplotype_panel_t *self)
{
    const cohort_t *cohort = self->cohort;
    uint64_t bits = 0;
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const contig_t *contig = &cohort->contig[c];
        for (size_t s = contig->first_site; s < contig->first_site + contig->site_count; s++) {
            if (s % 64 == 0 || s == contig->first_site)
                bits = find_segregating_sites(self, s / 64);
            if (bits >> s % 64 & 1) {
                self->cohort_site[self->site_count] = s;
                self->position[self->site_count++] = cohort->position[s];
            }
        }
        self->contig_start[c + 1] = self->site_count;
    }
}

static void measure_diversity(haplotype_panel_t *self)
{
    const cohort_t *cohort = self->cohort;
    double called_bp = 0, sample_bp = 0, differences = 0;
    for (size_t c = 0; c < cohort->contig_count; c++)
        called_bp += cohort_called_bp(cohort, c, cohort->contig[c].start, cohort->contig[c].end);
    for (size_t i = 0; i < cohort->individual_count; i++) {
        sample_bp += cohort->individual[i].called_bp;
        differences += (double)cohort->individual[i].heterozygous_sites;
    }
    self->mean_gap_bp = called_bp / (double)max_size(self->site_count, 1);
    self->heterozygosity = fmax(differences, 1) / sample_bp;
}

static status_t build_panel(haplotype_panel_t *self, const cohort_t *cohort, size_t count,
                            error_info_t *error)
{
    *self = (haplotype_panel_t){.cohort = cohort, .haplotype_count = count};
    self->haplotype = arena_array(&self->arena, uint32_t, count);
    self->contig_start = arena_array(&self->arena, size_t, cohort->contig_count + 1);
    self->position = arena_array(&self->arena, uint32_t, cohort->site_count);
    self->cohort_site = arena_array(&self->arena, size_t, cohort->site_count);
    if (self->arena.failed)
        return set_memory_error(error);
    for (size_t h = 0; h < count; h++)
        self->haplotype[h] = (uint32_t)(h * 2 * cohort->individual_count / count);
    list_sites(self);
    measure_diversity(self);
    return STATUS_OK;
}

status_t panel_init(haplotype_panel_t *self, const cohort_t *cohort, size_t max_haplotypes,
                    error_info_t *error)
{
    *self = (haplotype_panel_t){};
    TRY(check_cohort(cohort, max_haplotypes, error));
    TRY(build_panel(self, cohort, 2 * cohort->individual_count, error));
    if (self->site_count == 0)
        return set_field_error(error, ERR_INPUT, "region",
                               "the chosen haplotypes differ at no site here, so there is no "
                               "genealogy to report; choose a wider region");
    return STATUS_OK;
}

void panel_free(haplotype_panel_t *self)
{
    arena_free(&self->arena);
}

status_t panel_set_maps(haplotype_panel_t *self, const dataset_t *const *maps, size_t map_count,
                        error_info_t *error)
{
    self->map = arena_array(&self->arena, genetic_map_t, self->cohort->contig_count);
    if (self->map == nullptr)
        return set_memory_error(error);
    for (size_t c = 0; c < self->cohort->contig_count; c++)
        if (self->contig_start[c + 1] > self->contig_start[c])
            TRY(genetic_map_find(&self->map[c], maps, map_count, self->cohort->contig[c].name,
                                 error));
    return STATUS_OK;
}

void panel_set_rates(haplotype_panel_t *self, const history_t *history, double mutation_rate,
                     double recombination_rate)
{
    self->mutation_rate = mutation_rate;
    self->recombination_rate = recombination_rate;
    self->unit_gen = branch_compute_mean_gen(self->haplotype_count, history);
}

status_t panel_init_subset(haplotype_panel_t *self, const haplotype_panel_t *whole, size_t count,
                           const history_t *history, error_info_t *error)
{
    TRY(build_panel(self, whole->cohort, count, error));
    self->map = whole->map;
    self->observation = whole->observation;
    panel_set_rates(self, history, whole->mutation_rate, whole->recombination_rate);
    return STATUS_OK;
}

site_range_t panel_find_sites(const haplotype_panel_t *self, size_t contig, uint32_t start,
                              uint32_t end)
{
    size_t first = self->contig_start[contig];
    rows_t rows = {self->contig_start[contig + 1] - first, .listed = self->position + first};
    size_t before = rows_through(&rows, start);
    return (site_range_t){contig, first + before, rows_through(&rows, end) - before};
}

site_range_t panel_widen(const haplotype_panel_t *self, site_range_t span, size_t flank)
{
    size_t before = min_size(flank, span.first - self->contig_start[span.contig]);
    size_t after = min_size(flank, self->contig_start[span.contig + 1] - span.first - span.count);
    return (site_range_t){span.contig, span.first - before, before + span.count + after};
}

site_range_t panel_select_window(const haplotype_panel_t *self, size_t site, size_t count)
{
    size_t contig = 0;
    while (self->contig_start[contig + 1] <= site)
        contig++;
    size_t start = self->contig_start[contig], end = self->contig_start[contig + 1];
    count = min_size(count, end - start);
    size_t first = site - min_size(count / 2, site - start);
    return (site_range_t){contig, min_size(first, end - count), count};
}

site_gap_t panel_measure_gap(const haplotype_panel_t *self, size_t contig, size_t site)
{
    const uint32_t to = self->position[site];
    const uint32_t from = site > self->contig_start[contig] ? self->position[site - 1]
                                                            : self->cohort->contig[contig].start;
    site_gap_t gap = {.called_bp = fmax(cohort_called_bp(self->cohort, contig, from, to), 1),
                      .morgans = self->recombination_rate * fmax(to - from, 1)};
    if (gap.called_bp > MAX_GAP_RATIO * self->mean_gap_bp)
        gap.called_bp = self->mean_gap_bp;
    if (self->map != nullptr)
        gap.morgans = fmax(genetic_map_morgans(&self->map[contig], to) -
                               genetic_map_morgans(&self->map[contig], from),
                           MIN_RATE_RATIO * gap.morgans);
    return gap;
}
