/* The paragraph of a paper's methods that describes one result. */
#include <string.h>

#include "base/text.h"
#include "export/export.h"
#include "export/formats.h"
#include "spec/document.h"

static constexpr size_t MAX_NAMED_POPULATIONS = 12;

/* What was done about a finding, in the order of the analysis. */
static const struct {
    const char *code, *sentence;
} CORRECTIONS[] = {
    {"indels_left_out", "Indels and structural variants were excluded."},
    {"failed_filters", "Sites that failed the variant filters were excluded."},
    {"failed_genotype_filters", "Genotypes that failed their filters were treated as missing."},
    {"non_autosomal_left_out", "Sex chromosomes and organelles were excluded."},
    {"haploids_paired", "Haploid samples were paired into diploids."},
    {"depth_corrected", "Genotypes were corrected for heterozygotes missed at low read depth."},
    {"deamination_corrected",
     "Post-mortem deamination was estimated for each sample and corrected."},
    {"duplicate_samples", "Duplicate samples were excluded."},
    {"related_samples", "Close relatives were excluded."},
    {"heterozygosity_outlier", "Screening found samples of outlying heterozygosity."},
    {"inbred_samples", "Inbred samples, or their long runs of homozygosity, were excluded."},
    {"inbred_cohort", "The fit allowed for inbreeding in the whole sample."},
    {"frequency_filter", "The fit allowed for the removal of rare variants."},
    {"sample_ages", "Samples of different ages were fitted to one history, each informing only the "
                    "times before it lived."},
};

static const struct {
    const char *key, *description;
} OBSERVATION_PARAMETERS[] = {
    {"false_heterozygote_rate", "false heterozygous calls per base"},
    {"multinucleotide_fraction", "fraction of mutations in multinucleotide events"},
    {"collapsed_repeat_fraction", "fraction of bases in collapsed repeats"},
    {"uncallable_fraction", "fraction of bases uncallable but unmasked"},
};

/* The result's populations, or the result itself if it has none. */
static size_t count_fits(const json_t *result)
{
    return max_size(json_array_size(json_object_get(result, "populations")), 1);
}

static const json_t *get_fit(const json_t *result, size_t index)
{
    const json_t *population = json_array_get(json_object_get(result, "populations"), index);
    return population != nullptr ? population : result;
}

static size_t count_fits_with_check(const json_t *result, const char *check)
{
    size_t count = 0;
    for (size_t p = 0; p < count_fits(result); p++)
        count += json_object_get(json_object_get(get_fit(result, p), "checks"), check) != nullptr;
    return count;
}

static void write_text(const char *text, FILE *out)
{
    char line[sizeof(curve_t){}.name];
    snprintf(line, sizeof line, "%s", text);
    text_sanitise(line);
    fputs(line, out);
}

static void write_data(const json_t *result, FILE *out)
{
    const json_t *data = json_object_get(result, "data"),
                 *samples = json_object_get(data, "samples");
    size_t count = json_array_size(samples), phased_count = 0;
    double called_bp = 0;
    for (size_t i = 0; i < count; i++) {
        called_bp += document_get_number(json_array_get(samples, i), "called_bp") / (double)count;
        phased_count += json_is_true(json_object_get(json_array_get(samples, i), "phased"));
    }
    fputs("We inferred effective population size through time with Escapement ", out);
    write_text(document_get_text(result, "version"), out);
    fprintf(out,
            ", from %zu diploid genome%s%s with %.0f variant sites on %.0f contig%s and a mean of "
            "%.1f Mb called per sample.",
            count, count == 1 ? "" : "s", phased_count == 0 ? " (unphased)" : "",
            document_get_number(data, "sites"), document_get_number(data, "num_contigs"),
            document_get_number(data, "num_contigs") == 1 ? "" : "s", called_bp / 1e6);
    const json_t *spec = json_object_get(result, "spec");
    static const char *const masks[] = {"include_mask", "exclude_mask", "sample_include_mask",
                                        "sample_exclude_mask"};
    bool is_masked = false;
    for (size_t i = 0; i < COUNT_OF(masks); i++)
        is_masked |= json_object_get(spec, masks[i]) != nullptr;
    if (is_masked)
        fputs(" A mask defined the callable regions.", out);
    for (size_t i = 0; i < COUNT_OF(CORRECTIONS); i++)
        if (result_has_finding(result, CORRECTIONS[i].code))
            fprintf(out, " %s", CORRECTIONS[i].sentence);
    if (json_object_get(spec, "missed_heterozygotes") != nullptr)
        fputs(" Given rates of missed heterozygotes were allowed for.", out);
}

static void write_populations(const json_t *result, FILE *out)
{
    const json_t *populations = json_object_get(result, "populations");
    size_t count = json_array_size(populations);
    if (count == 0)
        return;
    if (strcasecmp(document_get_text(json_object_get(result, "spec"), "group_by"), "sample") == 0) {
        fprintf(out, " Each of %zu samples was fitted separately.", count);
    } else {
        bool were_found = json_object_get(result, "fit") != nullptr;
        fprintf(out, " We fitted %zu %s separately", count,
                were_found   ? "genetic groups, found by screening,"
                : count == 1 ? "population"
                             : "populations");
        for (size_t p = 0; p < count && count <= MAX_NAMED_POPULATIONS; p++) {
            const json_t *population = json_array_get(populations, p);
            fputs(p == 0 ? ": " : ", ", out);
            write_text(document_get_text(population, "name"), out);
            fprintf(out, " (n = %zu)", json_array_size(json_object_get(population, "samples")));
        }
        fputc('.', out);
    }
    size_t failed_count = json_array_size(json_object_get(result, "failed_populations"));
    if (failed_count > 0)
        fprintf(out, " %zu more could not be fitted.", failed_count);
}

static void write_model(const json_t *result, FILE *out)
{
    static const char *const terms[][2] = {
        {"distances", "a pairwise hidden Markov model (Li and Durbin 2011) under the SMC' "
                      "(Marjoram and Wall 2006)"},
        {"spectrum", "the site frequency spectrum (Polanski and Kimmel 2003)"},
        {"linkage", "linkage disequilibrium (Hill and Robertson 1968)"},
    };
    size_t term_count = 0;
    for (size_t t = 0; t < COUNT_OF(terms); t++)
        if (count_fits_with_check(result, terms[t][0]) > 0)
            fprintf(out, "%s%s",
                    term_count++ == 0 ? " The likelihood was that of " : ", combined with ",
                    terms[t][1]);
    if (term_count > 0)
        fputs(", and was calibrated by its variance between genomic blocks.", out);
    const char *form = document_get_text(json_object_get(result, "history"), "form");
    fprintf(out,
            " The prior on log size over log time was %s, and we report the posterior median with "
            "a pointwise 95%% credible band.",
            strcmp(form, "gp") == 0       ? "a Gaussian process"
            : strcmp(form, "spline") == 0 ? "a spline"
            : strcmp(form, "piecewise") == 0
                ? "piecewise constant"
                : "an evidence-weighted average of a Gaussian process and a change-point process");
}

static void write_observation_model(const json_t *result, FILE *out)
{
    size_t written_count = 0;
    for (size_t i = 0; i < COUNT_OF(OBSERVATION_PARAMETERS); i++) {
        double minimum = INFINITY, maximum = 0;
        for (size_t p = 0; p < count_fits(result); p++) {
            const json_t *observation = json_object_get(get_fit(result, p), "observation");
            double median = document_get_number(
                json_object_get(observation, OBSERVATION_PARAMETERS[i].key), "median");
            minimum = fmin(minimum, median);
            maximum = fmax(maximum, median);
        }
        if (maximum == 0)
            continue;
        fprintf(out, "%s%s, %.2g",
                written_count++ == 0 ? " The fit estimated and allowed for the following: " : "; ",
                OBSERVATION_PARAMETERS[i].description, minimum);
        if (maximum > minimum)
            fprintf(out, " to %.2g", maximum);
    }
    if (written_count > 0)
        fputc('.', out);
    size_t poor_count = 0;
    for (size_t p = 0; p < count_fits(result); p++) {
        const json_t *goodness =
            json_object_get(json_object_get(get_fit(result, p), "fit"), "goodness_of_fit");
        poor_count += strcmp(document_get_text(goodness, "verdict"), "poor") == 0;
    }
    if (poor_count > 0)
        fprintf(out, " The goodness-of-fit check was poor for %zu of %zu histories.", poor_count,
                count_fits(result));
}

static void write_splits(const curve_set_t *set, FILE *out)
{
    if (set->tree_count == 0)
        return;
    const json_t *first = json_array_get(json_object_get(set->result, "splits"), 0);
    fputs(strcmp(document_get_text(first, "method"), "divergence") == 0
              ? " Split times were estimated from the divergence between populations and their "
                "histories, under a model of a clean split that needs no phase."
              : " The split time is when the relative cross-coalescence rate of phased haplotypes "
                "(Schiffels and Durbin 2014) passes one half.",
          out);
    if (result_has_finding(set->result, "gradual_split"))
        fputs(" Where gene flow was detected, the time summarizes a separation that began earlier.",
              out);
    if (set->count > 2)
        fputs(set->tree->tree.is_consistent
                  ? " The tree of populations joins them by average linkage."
                  : " The split times were not consistent with a tree.",
              out);
}

static void write_settings(const json_t *result, FILE *out)
{
    static const char *const rates[][3] = {
        {"mutation_rate", "a mutation rate", "per base per generation"},
        {"recombination_rate", "a recombination rate", "per base per generation"},
        {"generation_time", "a generation time", "years"},
    };
    const json_t *spec = json_object_get(result, "spec");
    size_t written_count = 0;
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        double value = document_get_number(spec, rates[i][0]);
        if (value > 0)
            fprintf(out, "%s%s of %g %s", written_count++ == 0 ? " We assumed " : " and ",
                    rates[i][1], value, rates[i][2]);
    }
    if (written_count > 0)
        fputc('.', out);
    if (json_object_get(spec, "genetic_map") != nullptr)
        fputs(" Recombination followed a genetic map.", out);
    if (json_is_false(json_object_get(spec, "screen")))
        fputs(" Samples were not screened.", out);
    fprintf(out, " The random seed was %.0f.\n", document_get_number(spec, "seed"));
}

void export_methods(const curve_set_t *set, FILE *out)
{
    write_data(set->result, out);
    write_populations(set->result, out);
    write_model(set->result, out);
    write_observation_model(set->result, out);
    write_splits(set, out);
    write_settings(set->result, out);
}
