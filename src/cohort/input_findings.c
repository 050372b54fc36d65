/* Findings about what the readers left out or changed, and about missing calls. */
#include "cohort/cohort_builder.h"

void add_parse_findings(cohort_builder_t *self)
{
    size_t failed = 0, not_snps = 0, merged = 0, polyploid = 0, filled = 0;
    size_t failed_calls = 0, phase_set_breaks = 0;
    for (size_t s = 0; s < self->source_count; s++) {
        const parse_counts_t *tally = &self->source[s].data.head.tally;
        failed += tally->failed;
        not_snps += tally->not_snps;
        filled += tally->filled;
        failed_calls += tally->failed_calls;
        phase_set_breaks += tally->phase_set_breaks;
        merged += tally->merged;
        polyploid += tally->polyploid;
    }
    if (failed > 0)
        findings_add(self->findings, "failed_filters",
                     "%zu SNPs whose FILTER is neither PASS nor '.' were left out.", failed);
    if (failed_calls > 0)
        findings_add(self->findings, "failed_genotype_filters",
                     "%zu calls whose FORMAT/FT is neither PASS nor '.' were read as missing.",
                     failed_calls);
    if (phase_set_breaks > 0)
        findings_add(
            self->findings, "phase_sets",
            "Phase is known only within phase sets (FORMAT/PS), which end %zu times inside "
            "a contig. A sample whose sets average fewer than 50 heterozygous sites counts "
            "as unphased.",
            phase_set_breaks);
    if (not_snps > 0)
        findings_add(self->findings, "indels_left_out",
                     "%zu indels and structural variants were left out, since the mutation rate "
                     "is that of SNPs.",
                     not_snps);
    if (merged > 0)
        findings_add(self->findings, "repeated_positions",
                     "%zu SNPs at the position of an earlier one were merged with it.", merged);
    if (filled > 0)
        findings_add(self->findings, "merged_single_samples",
                     "Calls are missing where 0/0 is expected, as when the VCFs of single samples "
                     "or of batches are merged, so %zu were read as homozygous for the reference.",
                     filled);
    if (polyploid > 0)
        findings_add(self->findings, "polyploid_calls",
                     "%zu calls of more than two alleles were read as missing.", polyploid);
}

void add_dropout_findings(cohort_builder_t *self)
{
    const cohort_t *cohort = self->cohort;
    size_t total = 0, maximum = 0, worst = 0;
    for (size_t h = 0; cohort->state->dropout != nullptr && h < 2 * cohort->individual_count; h++) {
        size_t count =
            bits_count(cohort->state->dropout + h * cohort->row_words, 0, cohort->site_count);
        total += count;
        worst = count > maximum ? h / 2 : worst;
        maximum = max_size(count, maximum);
    }
    if (total > 0)
        findings_add(self->findings, "missing_calls",
                     "%.3g%% of the calls at variant sites are missing, most in %s (%.3g%%). Each "
                     "took the bases back to the previous site with it, so that heterozygosity is "
                     "not understated.",
                     50.0 * total / cohort->individual_count / cohort->site_count,
                     cohort->individual[worst].name, 100.0 * maximum / cohort->site_count);
}
