/* Reads are simulated at independent neutral sites and called naively. Corrected heterozygosity and
 * singleton counts must match those of the true genotypes. */
#include <stdio.h>
#include <stdlib.h>

#include "base/rng.h"
#include "dataset/bits.h"
#include "support/fixture.h"

static constexpr int SAMPLES = 6;
static constexpr int SITES = 20000;
static constexpr int MEAN_SPACING_BP = 400;
static constexpr double READ_ERROR = 0.0005;

typedef enum { FIELDS_AD, FIELDS_PL, FIELDS_DP } fields_t;

typedef struct {
    size_t sample_count;
    double depth[SAMPLES], damage[SAMPLES];
    bool is_overdispersed;
    int min_gq, min_depth;
    bool erases_filtered, is_merged;
    fields_t fields;
} pipeline_t;

typedef struct {
    double heterozygous[SAMPLES], singletons, length_bp;
} truth_t;

typedef struct {
    int reads[2], phred[3];
} call_t;

static int draw_poisson(rng_t *rng, double mean)
{
    int count = 0;
    while ((mean -= rng_exponential(rng)) > 0)
        count++;
    return count;
}

static call_t make_call(int reference, int alternative)
{
    call_t call = {.reads = {reference, alternative},
                   .phred = {33 * alternative, 3 * (reference + alternative), 33 * reference}};
    int lowest = (int)fmin(call.phred[0], fmin(call.phred[1], call.phred[2]));
    for (int g = 0; g < 3; g++)
        call.phred[g] -= lowest;
    return call;
}

/* `error` is the probability of misreading each allele. */
static call_t draw_call(rng_t *rng, const pipeline_t *pipeline, size_t sample, int dosage,
                        const double error[2])
{
    double depth = pipeline->depth[sample], gamma = 0;
    for (int k = 0; pipeline->is_overdispersed && k < 8; k++)
        gamma += rng_exponential(rng) / 8;
    depth *= pipeline->is_overdispersed ? gamma : 1;
    double fraction = dosage / 2.0 * (1 - error[1]) + (1 - dosage / 2.0) * error[0];
    int reference = draw_poisson(rng, depth * (1 - fraction));
    return make_call(reference, draw_poisson(rng, depth * fraction));
}

static void write_call(FILE *file, const pipeline_t *pipeline, call_t call)
{
    const int *phred = call.phred;
    int dosage = phred[0] == 0 ? 0 : phred[1] == 0 ? 1 : 2, depth = call.reads[0] + call.reads[1];
    int quality = dosage == 1 ? (int)fmin(phred[0], phred[2]) : phred[1];
    bool is_filtered = depth < fmax(pipeline->min_depth, 1) || quality < pipeline->min_gq;
    if ((is_filtered && pipeline->erases_filtered) || (pipeline->is_merged && phred[0] < 60)) {
        fputs(" ./.", file);
        return;
    }
    fprintf(file, " %s:", is_filtered ? "./." : (const char *[]){"0/0", "0/1", "1/1"}[dosage]);
    if (pipeline->fields == FIELDS_AD)
        fprintf(file, "%d,%d:%d", call.reads[0], call.reads[1], depth);
    else if (pipeline->fields == FIELDS_PL)
        fprintf(file, "%d,%d,%d", phred[0], phred[1], phred[2]);
    else
        fprintf(file, "%d", depth);
}

/* The caller reports a site whose evidence passes a threshold. */
static void write_site(FILE *file, const pipeline_t *pipeline, size_t position, const char *alleles,
                       const call_t *call)
{
    int evidence = 0;
    for (size_t i = 0; i < pipeline->sample_count; i++)
        evidence += call[i].phred[0];
    if (evidence < 60)
        return;
    fprintf(file, "1 %zu . %s . . . GT:%s", position, alleles,
            (const char *[]){"AD:DP", "PL", "DP"}[pipeline->fields]);
    for (size_t i = 0; i < pipeline->sample_count; i++)
        write_call(file, pipeline, call[i]);
    fputc('\n', file);
}

static void write_true_site(FILE *file, const pipeline_t *pipeline, size_t position, rng_t *rng,
                            truth_t *truth)
{
    size_t haplotype_count = 2 * pipeline->sample_count;
    double weight[2 * SAMPLES + 1] = {};
    for (size_t k = 1; k <= haplotype_count; k++)
        weight[k] = 1.0 / (double)k;
    size_t remaining = rng_choose(rng, weight, haplotype_count + 1), kind = rng_below(rng, 3);
    truth->singletons += remaining == 1;
    call_t call[SAMPLES];
    for (size_t i = 0; i < pipeline->sample_count; i++) {
        int dosage = 0;
        for (size_t h = 2 * i; h < 2 * i + 2; h++) {
            bool is_carrier = rng_below(rng, haplotype_count - h) < remaining;
            remaining -= is_carrier;
            dosage += is_carrier;
        }
        truth->heterozygous[i] += dosage == 1;
        const double error[2] = {READ_ERROR + (kind == 0 ? pipeline->damage[i] : 0),
                                 READ_ERROR + (kind == 1 ? pipeline->damage[i] : 0)};
        call[i] = draw_call(rng, pipeline, i, dosage, error);
    }
    write_site(file, pipeline, position, (const char *[]){"C T", "A G", "A C"}[kind], call);
}

/* An invariant cytosine, at which sample 0 may have enough damaged reads for a call. */
static void write_damaged_site(FILE *file, const pipeline_t *pipeline, size_t position, rng_t *rng)
{
    int damaged = draw_poisson(rng, pipeline->depth[0] * pipeline->damage[0]);
    if (damaged < 2)
        return;
    call_t call[SAMPLES] = {
        make_call(draw_poisson(rng, pipeline->depth[0] * (1 - pipeline->damage[0])), damaged)};
    for (size_t i = 1; i < pipeline->sample_count; i++)
        call[i] = draw_call(rng, pipeline, i, 0, (double[]){READ_ERROR, READ_ERROR});
    write_site(file, pipeline, position, "C T", call);
}

static truth_t simulate_cohort(fixture_t *fixture, const pipeline_t *pipeline)
{
    char *text;
    size_t size, position = 0;
    FILE *file = open_memstream(&text, &size);
    fputs("##fileformat=VCFv4.2\n#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT", file);
    for (size_t i = 0; i < pipeline->sample_count; i++)
        fprintf(file, " s%zu", i);
    fputc('\n', file);
    rng_t rng = rng_stream(1, 0);
    truth_t truth = {};
    for (int site = 0; site < SITES; site++) {
        size_t next = position + 1 + (size_t)(MEAN_SPACING_BP * rng_exponential(&rng));
        while (pipeline->damage[0] > 0 && (position += 3) < next)
            write_damaged_site(file, pipeline, position, &rng);
        write_true_site(file, pipeline, position = next, &rng, &truth);
    }
    truth.length_bp = (double)position;
    fclose(file);
    fixture_cohort(fixture, text);
    free(text);
    return truth;
}

/* The singletons expected among all haplotypes, from those with a call. Under a 1/k spectrum their
 * number does not depend on the sample size. */
static double count_singletons(const cohort_t *cohort)
{
    arena_t arena = {};
    const uint64_t *allele = cohort_get_drawn_alleles(cohort, &arena);
    double total = 0;
    for (size_t site = 0; site < cohort->site_count; site++) {
        size_t count = 0;
        for (size_t h = 0; h < 2 * cohort->individual_count; h++)
            count += bits_get(allele + h * cohort->row_words, site);
        total += count == 1 ? cohort->site_weight[site] : 0;
    }
    arena_free(&arena);
    return total;
}

static void assert_unbiased(fixture_t *fixture, pipeline_t pipeline, double tolerance)
{
    truth_t truth = simulate_cohort(fixture, &pipeline);
    const cohort_t *cohort = &fixture->cohort;
    double mean_ratio = 0;
    for (size_t i = 0; i < pipeline.sample_count; i++) {
        const individual_t *individual = &cohort->individual[i];
        double ratio = (double)individual->heterozygous_sites /
                       (individual->called_bp * (1 - individual->missed_rate)) /
                       (truth.heterozygous[i] / truth.length_bp);
        assert_close(ratio, 1, 2 * tolerance);
        mean_ratio += ratio / (double)pipeline.sample_count;
    }
    assert_close(mean_ratio, 1, tolerance);
    if (pipeline.sample_count > 1 && !pipeline.is_merged)
        assert_close(count_singletons(cohort) / truth.singletons, 1, 2 * tolerance);
}

static pipeline_t make_pipeline(size_t sample_count, double depth)
{
    pipeline_t pipeline = {.sample_count = sample_count};
    for (size_t i = 0; i < sample_count; i++)
        pipeline.depth[i] = depth;
    return pipeline;
}

TEST(low_depth_is_corrected_from_allele_depths_or_likelihoods)
{
    for (int variant = 0; variant < 3; variant++) {
        fixture_t f = {};
        pipeline_t pipeline = make_pipeline(SAMPLES, 5);
        pipeline.fields = variant == 1 ? FIELDS_PL : FIELDS_AD;
        pipeline.is_overdispersed = variant == 2;
        assert_unbiased(&f, pipeline, 0.025);
        assert_finding(f, "depth_corrected");
        assert_null(findings_find(&f.findings, "deamination_corrected"));
        fixture_free(&f);
    }
}

TEST(one_sample_is_corrected_for_depths_that_its_file_cannot_show)
{
    for (int variant = 0; variant < 2; variant++) {
        fixture_t f = {};
        pipeline_t pipeline = make_pipeline(1, 6);
        pipeline.is_overdispersed = variant == 1;
        assert_unbiased(&f, pipeline, 0.04);
        fixture_free(&f);
    }
}

TEST(genotype_filters_do_not_bias_heterozygosity)
{
    for (int variant = 0; variant < 3; variant++) {
        fixture_t f = {};
        pipeline_t pipeline = make_pipeline(SAMPLES, 10);
        pipeline.min_gq = variant < 2 ? 20 : 0;
        pipeline.erases_filtered = variant == 1;
        pipeline.min_depth = variant == 2 ? 8 : 0;
        assert_unbiased(&f, pipeline, 0.025);
        fixture_free(&f);
    }
}

TEST(merged_single_samples_are_corrected_one_by_one)
{
    fixture_t f = {};
    pipeline_t pipeline = make_pipeline(SAMPLES, 8);
    pipeline.is_merged = true;
    assert_unbiased(&f, pipeline, 0.04);
    assert_null(f.cohort.site_weight);
    fixture_free(&f);
}

TEST(damage_is_found_in_the_damaged_sample_only)
{
    for (size_t sample_count = 1; sample_count <= SAMPLES; sample_count += SAMPLES - 1) {
        fixture_t f = {};
        pipeline_t pipeline = make_pipeline(sample_count, 30);
        pipeline.depth[0] = sample_count == 1 ? 22 : 12;
        pipeline.damage[0] = 0.02;
        assert_unbiased(&f, pipeline, 0.025);
        for (size_t i = 0; i < sample_count; i++)
            assert_int_equal(f.cohort.individual[i].is_damaged, i == 0);
        assert_finding(f, "deamination_corrected");
        fixture_free(&f);
    }
}

TEST(deep_calls_are_left_unchanged)
{
    fixture_t f = {};
    pipeline_t pipeline = make_pipeline(2, 30);
    simulate_cohort(&f, &pipeline);
    assert_null(f.cohort.site_weight);
    assert_close(f.cohort.individual[0].missed_rate, 0, 0);
    assert_close(f.cohort.individual[0].median_depth, 30, 1);
    fixture_free(&f);
}

TEST(low_depth_without_allele_depths_is_reported)
{
    fixture_t f = {};
    pipeline_t pipeline = make_pipeline(2, 6);
    pipeline.fields = FIELDS_DP;
    simulate_cohort(&f, &pipeline);
    assert_null(f.cohort.site_weight);
    assert_finding(f, "low_depth");
    fixture_free(&f);
}

TEST(a_given_missed_rate_overrides_the_estimate)
{
    fixture_t f = {.request = {.missed_count = 1, .missed = &(missed_rate_t){"s1", 0}}};
    pipeline_t pipeline = make_pipeline(2, 5);
    simulate_cohort(&f, &pipeline);
    assert_true(f.cohort.individual[0].missed_rate > 0.1);
    assert_close(f.cohort.individual[1].missed_rate, 0, 0);
    fixture_free(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(low_depth_is_corrected_from_allele_depths_or_likelihoods),
        cmocka_unit_test(one_sample_is_corrected_for_depths_that_its_file_cannot_show),
        cmocka_unit_test(genotype_filters_do_not_bias_heterozygosity),
        cmocka_unit_test(merged_single_samples_are_corrected_one_by_one),
        cmocka_unit_test(damage_is_found_in_the_damaged_sample_only),
        cmocka_unit_test(deep_calls_are_left_unchanged),
        cmocka_unit_test(low_depth_without_allele_depths_is_reported),
        cmocka_unit_test(a_given_missed_rate_overrides_the_estimate),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
