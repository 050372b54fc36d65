#include "cohort/call_quality.h"

#include <math.h>
#include <string.h>

static constexpr double MAX_MISSED_RATE = 0.98;
static constexpr double MIN_REPORTED_MISSED_RATE = 0.005;
static constexpr double LOW_DEPTH = 12; /* below it, over 5% of heterozygotes are missed */

/* An individual's heterozygous sites within the cohort. */
typedef struct {
    double called, weak, expected;
    bool is_corrected, is_rate_given;
} heterozygote_counts_t;

static void count_heterozygotes(const dataset_t *data, size_t sample, const uint64_t *retained,
                                heterozygote_counts_t *counts)
{
    size_t row_words = dataset_row_words(data);
    double weighted = 0;
    for (size_t word = 0, first = 2 * sample * row_words; word < row_words; word++, first++) {
        size_t second = first + row_words;
        uint64_t usable = retained[word];
        if (data->missing != nullptr)
            usable &= ~(data->missing[first] | data->missing[second]);
        uint64_t called = (data->allele[first] ^ data->allele[second]) & usable, drawn = called;
        counts->called += __builtin_popcountll(called);
        if (data->weak != nullptr)
            counts->weak += __builtin_popcountll(called & data->weak[first]);
        if (data->site_weight == nullptr) {
            weighted += __builtin_popcountll(called);
            continue;
        }
        drawn ^= (data->draw_difference[first] ^ data->draw_difference[second]) & usable;
        for (; drawn != 0; drawn &= drawn - 1)
            weighted += data->site_weight[64 * word + __builtin_ctzll(drawn)];
    }
    double unusable =
        data->head.has_sample_quality ? data->sample_quality[sample].unusable_fraction : 0;
    counts->expected += weighted / (1 - unusable);
    counts->is_corrected |= data->site_weight != nullptr;
}

static bool add_source(cohort_builder_t *self, const source_t *source, bool any_corrected,
                       heterozygote_counts_t *counts)
{
    const dataset_t *data = &source->data;
    uint64_t *retained = arena_array(&self->arena, uint64_t, dataset_row_words(data));
    if (retained == nullptr)
        return false;
    for (size_t r = 0; any_corrected && r < source->runs.count; r++) {
        bit_run_t run = source->runs.run[r];
        bits_fill(retained, run.from, (size_t)run.from + run.count, true);
    }
    for (size_t i = 0; i < data->head.sample_count; i++) {
        const builder_sample_t *sample = &self->sample[source->sample[i]];
        if (sample->haplotype == NAME_NONE || !sample->diploid)
            continue;
        if (any_corrected)
            count_heterozygotes(data, i, retained, &counts[sample->haplotype / 2]);
        if (!data->head.has_sample_quality)
            continue;
        individual_t *individual = &self->cohort->individual[sample->haplotype / 2];
        const sample_quality_t *quality = &data->sample_quality[i];
        individual->median_depth = fmax(individual->median_depth, quality->median_depth);
        individual->is_damaged |= quality->is_damaged != 0;
    }
    return true;
}

static void mark_given_rates(const cohort_builder_t *self, heterozygote_counts_t *counts)
{
    for (size_t k = 0; k < self->request->missed_count; k++) {
        const char *name = self->request->missed[k].sample;
        uint32_t index = name == nullptr ? NAME_NONE : names_find(&self->sample_names, name);
        if (index != NAME_NONE && self->sample[index].haplotype != NAME_NONE)
            counts[self->sample[index].haplotype / 2].is_rate_given = true;
        for (size_t i = 0; name == nullptr && i < self->cohort->individual_count; i++)
            counts[i].is_rate_given = true;
    }
}

static void add_findings(cohort_builder_t *self, const heterozygote_counts_t *counts)
{
    const cohort_t *cohort = self->cohort;
    const individual_t *worst = nullptr, *damaged = nullptr, *uncorrected = nullptr;
    size_t damaged_count = 0;
    for (size_t i = 0; i < cohort->individual_count; i++) {
        const individual_t *individual = &cohort->individual[i];
        if (individual->is_damaged && damaged_count++ == 0)
            damaged = individual;
        if (counts[i].is_rate_given)
            continue;
        if (individual->missed_rate >
            (worst != nullptr ? worst->missed_rate : MIN_REPORTED_MISSED_RATE))
            worst = individual;
        if (!counts[i].is_corrected && individual->median_depth > 0 &&
            individual->median_depth < LOW_DEPTH)
            uncorrected = individual;
    }
    if (worst != nullptr)
        findings_add(self->findings, "depth_corrected",
                     "The read counts show that heterozygotes are missing from the calls, most in "
                     "%s (%.0f%%, at a median depth of %.0f). Heterozygosity and the fit are "
                     "corrected for that.",
                     worst->name, 100 * worst->missed_rate, worst->median_depth);
    if (damaged != nullptr)
        findings_add(self->findings, "deamination_corrected",
                     "%zu sample(s), such as %s, have an excess of weak C>T and G>A calls, as "
                     "damaged DNA gives. Such calls were kept only with more reads than damage "
                     "explains.",
                     damaged_count, damaged->name);
    if (uncorrected != nullptr)
        findings_add(self->findings, "low_depth",
                     "%s has a median depth of %.0f, at which heterozygotes are missed, and the "
                     "file has no AD or PL from which to correct that. Use a VCF that has either, "
                     "or give missed_heterozygotes.",
                     uncorrected->name, uncorrected->median_depth);
}

status_t assess_call_quality(cohort_builder_t *self, error_info_t *error)
{
    cohort_t *cohort = self->cohort;
    bool any_quality = false, any_corrected = false;
    for (size_t s = 0; s < self->source_count; s++) {
        any_quality |= self->source[s].data.head.has_sample_quality != 0;
        any_corrected |= self->source[s].data.site_weight != nullptr;
    }
    if (!any_quality)
        return STATUS_OK;
    heterozygote_counts_t *counts =
        arena_array(&self->arena, heterozygote_counts_t, cohort->individual_count);
    for (size_t s = 0; s < self->source_count; s++)
        if (counts == nullptr || !add_source(self, &self->source[s], any_corrected, counts))
            return set_memory_error(error);
    mark_given_rates(self, counts);
    for (size_t i = 0; i < cohort->individual_count; i++) {
        cohort->individual[i].weak_fraction = counts[i].weak / fmax(counts[i].called, 1);
        if (counts[i].is_rate_given || !counts[i].is_corrected || counts[i].expected == 0)
            continue;
        cohort->individual[i].missed_rate =
            fmin(fmax(1 - counts[i].called / counts[i].expected, 0), MAX_MISSED_RATE);
        cohort->individual[i].has_corrected_counts = cohort->site_weight != nullptr;
    }
    add_findings(self, counts);
    return STATUS_OK;
}
