#include "arg/sites.h"

#include <math.h>
#include <stdlib.h>

#include "arg/artifacts.h"

/* The probability that an AA tag names the wrong allele. */
static constexpr float ANCESTRAL_ERROR_RATE = 0.01F;

static status_t gather_calls(arg_sites_t *self, const haplotype_panel_t *panel, site_range_t range,
                             const monitor_t *monitor, error_info_t *error)
{
    const cohort_t *cohort = panel->cohort;
    bit_runs_t runs = {};
    for (size_t site = 0; site < range.count; site++)
        bit_runs_add(&runs, (bit_run_t){(uint32_t)panel->cohort_site[range.first + site],
                                        (uint32_t)site, 1});
    status_t status = runs.failed ? set_memory_error(error) : STATUS_OK;
    for (size_t h = 0; status == STATUS_OK && h < self->haplotype_count; h++) {
        const size_t source = panel->haplotype[h] * cohort->row_words;
        bits_gather(self->allele + h * self->word_count, cohort->allele + source, &runs);
        if (cohort->missing != nullptr)
            bits_gather(self->missing + h * self->word_count, cohort->missing + source, &runs);
        if (h % 64 == 63)
            status = monitor_progress(monitor, "threading", 0, error);
    }
    free(runs.run);
    return status;
}

static void count_word_bits(const uint64_t *rows, const arg_sites_t *self, size_t word,
                            uint16_t count[64])
{
    for (size_t h = 0; rows != nullptr && h < self->haplotype_count; h++)
        for (uint64_t bits = rows[h * self->word_count + word]; bits != 0; bits &= bits - 1)
            count[(uint32_t)__builtin_ctzll(bits)]++;
}

/* Without an AA tag, an allele is ancestral with probability equal to its frequency. */
static void count_alleles(arg_sites_t *self, const haplotype_panel_t *panel, site_range_t range,
                          size_t word)
{
    const cohort_t *cohort = panel->cohort;
    uint16_t alt_count[64] = {}, missing_count[64] = {};
    count_word_bits(self->allele, self, word, alt_count);
    count_word_bits(self->missing, self, word, missing_count);
    uint64_t alt_is_major = 0;
    for (size_t site = 64 * word; site < min_size(64 * word + 64, self->count); site++) {
        const uint16_t alt = alt_count[site % 64];
        const uint16_t ref = (uint16_t)(self->haplotype_count - missing_count[site % 64] - alt);
        self->allele_count[site][0] = ref;
        self->allele_count[site][1] = alt;
        bits_set(self->singleton, site, ref == 1 || alt == 1);
        alt_is_major |= (uint64_t)(alt > ref) << site % 64;
        const size_t source = panel->cohort_site[range.first + site];
        float probability = (float)ref / (float)(ref + alt);
        if (cohort->ancestral_known != nullptr && bits_get(cohort->ancestral_known, source))
            probability = bits_get(cohort->ancestral_is_alt, source) ? ANCESTRAL_ERROR_RATE
                                                                     : 1 - ANCESTRAL_ERROR_RATE;
        self->alt_derived_probability[site] = probability;
    }
    for (size_t h = 0; self->missing != nullptr && h < self->haplotype_count; h++)
        self->allele[h * self->word_count + word] |=
            self->missing[h * self->word_count + word] & alt_is_major;
}

static void measure_gaps(arg_sites_t *self, const haplotype_panel_t *panel, site_range_t range,
                         double mutation_rate)
{
    double morgans = 0;
    site_gap_t gap = panel_measure_gap(panel, range.contig, range.first);
    for (size_t site = 0; site < self->count; site++) {
        const size_t next = range.first + site + 1;
        const site_gap_t next_gap = next < panel->contig_start[range.contig + 1]
                                        ? panel_measure_gap(panel, range.contig, next)
                                        : gap;
        self->coordinate[site] = panel->position[range.first + site] - 1;
        self->morgans[site] = morgans += gap.morgans;
        self->exposure[site + 1] =
            self->exposure[site] + mutation_rate * (gap.called_bp + next_gap.called_bp) / 2;
        gap = next_gap;
    }
}

status_t arg_sites_init(arg_sites_t *self, const haplotype_panel_t *panel, site_range_t range,
                        const observation_t *observation, const monitor_t *monitor,
                        error_info_t *error)
{
    const size_t n = panel->haplotype_count, count = range.count, words = divide_up(count, 64);
    *self = (arg_sites_t){.haplotype_count = n, .count = count, .word_count = words};
    arena_t *arena = &self->arena;
    self->coordinate = arena_array(arena, uint32_t, count);
    self->morgans = arena_array(arena, double, count);
    self->exposure = arena_array(arena, double, count + 1);
    self->alt_derived_probability = arena_array(arena, float, count);
    self->allele_count = arena_alloc(arena, count, sizeof *self->allele_count);
    self->allele = arena_alloc(arena, n, words * sizeof(uint64_t));
    if (panel->cohort->missing != nullptr)
        self->missing = arena_alloc(arena, n, words * sizeof(uint64_t));
    self->singleton = arena_array(arena, uint64_t, words);
    self->ignored = arena_array(arena, uint64_t, words);
    if (arena->failed)
        return set_memory_error(error);

    TRY(gather_calls(self, panel, range, monitor, error));
    for (size_t word = 0; word < words; word++) {
        count_alleles(self, panel, range, word);
        if (word % 1024 == 1023)
            TRY(monitor_progress(monitor, "threading", 0, error));
    }
    const double event_rate = panel->mutation_rate * (1 - observation->multinucleotide_fraction) *
                              (1 - observation->uncallable_fraction);
    measure_gaps(self, panel, range, event_rate);
    self->false_call_gen = (float)(observation->false_heterozygote_rate / 2 / event_rate);
    ignore_collapsed_repeats(self, observation, panel->heterozygosity);
    return ignore_multinucleotide_sites(self, observation, error);
}

void arg_sites_free(arg_sites_t *self)
{
    arena_free(&self->arena);
}
