#include "screening/screen.h"

#include <stdlib.h>

#include "base/rng.h"
#include "screening/bits.h"
#include "support/check.h"
#include "support/matrix_cohort.h"

static constexpr int SITES = 100000;
static constexpr int SPACING = 1000;
static constexpr int INDIVIDUALS = 8;

/* Unlinked sites, so that what is planted is all there is to find. */
typedef struct {
    uint8_t allele[2 * INDIVIDUALS][SITES];
    rng_t rng;
    cohort_t cohort, view;
    arena_t arena;
    sample_selection_t screen;
    findings_t findings;
} trial_t;

/* The last `migrant_count` have their own allele frequencies at a quarter of the sites. */
static trial_t *trial_new(size_t migrant_count)
{
    trial_t *self = calloc(1, sizeof *self);
    assert_non_null(self);
    self->rng = rng_stream(1, migrant_count);
    for (size_t s = 0; s < SITES; s++) {
        double resident_frequency = rng_uniform(&self->rng),
               migrant_frequency = s % 4 ? resident_frequency : rng_uniform(&self->rng);
        for (size_t h = 0; h < 2 * INDIVIDUALS; h++)
            self->allele[h][s] =
                rng_uniform(&self->rng) <
                (h / 2 < INDIVIDUALS - migrant_count ? resident_frequency : migrant_frequency);
    }
    return self;
}

static void copy_haplotype(trial_t *self, size_t to, size_t from, double start_fraction,
                           double end_fraction)
{
    for (size_t s = start_fraction * SITES; s < end_fraction * SITES; s++)
        self->allele[to][s] = self->allele[from][s];
}

static void trial_run(trial_t *self, size_t individual_count, bool phased)
{
    static uint32_t position[SITES];
    for (uint32_t s = 0; s < SITES; s++)
        position[s] = (s + 1) * SPACING;
    error_info_t error;
    assert_ok(cohort_from_matrix(&self->cohort, 2 * individual_count, SITES,
                                 (uint8_t *)self->allele, position, SITES * SPACING, &error),
              &error);
    for (size_t i = 0; i < individual_count; i++)
        self->cohort.individual[i].phased = phased;
    assert_ok(screen_run(&self->screen, &(screening_request_t){.cohort = &self->cohort},
                         &self->arena, &self->findings, &error),
              &error);
    assert_ok(cohort_view_init(&self->view, &self->cohort, self->screen.excluded,
                               self->screen.excluded_count, &error),
              &error);
}

/* Checks the one finding (or nullptr for none), who was kept (a bit each) and the spectrum's size.
 */
static void trial_finish(trial_t *self, const char *code, unsigned retained, size_t haplotypes)
{
    assert_int_equal(self->findings.count, code != nullptr);
    if (code != nullptr)
        assert_string_equal(self->findings.item[0].code, code);
    unsigned found = 0;
    for (size_t k = 0; k < self->screen.retained_count; k++)
        found |= 1U << self->screen.retained[k];
    assert_int_equal(found, retained);
    assert_int_equal(self->screen.haplotype_count, haplotypes);
    cohort_free(&self->view);
    cohort_free(&self->cohort);
    findings_free(&self->findings);
    arena_free(&self->arena);
    free(self);
}

static double get_called_fraction(const trial_t *self, size_t individual)
{
    return self->view.individual[individual].called_bp / (SITES * SPACING);
}

TEST(a_random_sample_is_untouched_even_with_uneven_missing_calls)
{
    for (size_t individual_count = 1; individual_count <= INDIVIDUALS; individual_count *= 2) {
        trial_t *trial = trial_new(0);
        for (size_t s = 0; s < SITES; s++)
            if (rng_uniform(&trial->rng) < 0.3)
                trial->allele[2][s] = trial->allele[3][s] = 2;
        trial_run(trial, individual_count, true);
        assert_int_equal(trial->screen.excluded_count, 0);
        for (uint32_t i = 0; i < individual_count; i++)
            assert_memory_equal(&trial->screen.pair[i], (&(pair_t){2 * i, 2 * i + 1}),
                                sizeof(pair_t));
        trial_finish(trial, nullptr, (1U << individual_count) - 1, 2 * individual_count);
    }
}

TEST(an_inbred_sample_is_left_out)
{
    trial_t *trial = trial_new(0);
    copy_haplotype(trial, 5, 4, 0.1, 0.4);
    trial_run(trial, INDIVIDUALS, true);
    assert_non_null(strstr(trial->findings.item[0].message, "s2 (30%)"));
    trial_finish(trial, "inbred_samples", 0xfb, 14);
}

TEST(uncalled_interval_is_not_a_run)
{
    trial_t *trial = trial_new(0);
    memset(trial->allele[4], 2, SITES / 3);
    memset(trial->allele[5], 2, SITES / 3);
    trial_run(trial, INDIVIDUALS, true);
    trial_finish(trial, nullptr, 0xff, 16);
}

TEST(a_lone_inbred_genome_loses_only_its_runs)
{
    trial_t *trial = trial_new(0);
    copy_haplotype(trial, 1, 0, 0.5, 0.75);
    trial_run(trial, 1, true);
    assert_close(get_called_fraction(trial, 0), 0.75, 0.01);
    trial_finish(trial, "inbred_samples", 1, 2);
}

/* Runs at the quantiles of an exponential length, which is what a common ancestor leaves. */
static trial_t *run_single_sample(size_t count, double mean_bp)
{
    trial_t *trial = trial_new(0);
    const double genome_bp = (double)SITES * SPACING,
                 gap = (1 - count * mean_bp / genome_bp) / count;
    double at = gap / 2;
    for (size_t k = 0; k < count; k++) {
        double fraction = -log((k + 0.5) / count) * mean_bp / genome_bp;
        copy_haplotype(trial, 1, 0, at, at + fraction);
        at += fraction + gap;
    }
    trial_run(trial, 1, true);
    return trial;
}

TEST(a_lone_genome_keeps_runs_that_are_older_than_a_pedigree)
{
    trial_t *trial = run_single_sample(3, 20e6); /* five meioses */
    assert_true(get_called_fraction(trial, 0) < 0.6);
    trial_finish(trial, "inbred_samples", 1, 2);
    trial = run_single_sample(12, 5e6); /* twenty */
    assert_close(get_called_fraction(trial, 0), 1, 0.001);
    trial_finish(trial, nullptr, 1, 2);
}

static trial_t *run_selfers(double fraction, bool phased)
{
    trial_t *trial = trial_new(0);
    for (size_t i = 0; i < INDIVIDUALS; i++) {
        double start = (1 - fraction) * i / INDIVIDUALS;
        copy_haplotype(trial, 2 * i + 1, 2 * i, start, start + fraction);
    }
    trial_run(trial, INDIVIDUALS, phased);
    return trial;
}

TEST(selfers_are_paired_with_each_other)
{
    for (int phased = 0; phased < 2; phased++) {
        trial_t *trial = run_selfers(0.9, phased);
        for (size_t k = 0; k < INDIVIDUALS; k++)
            assert_int_not_equal(trial->screen.pair[k].first / 2, trial->screen.pair[k].second / 2);
        assert_close(get_called_fraction(trial, 3), phased ? 1 : 0.9, 0.01);
        trial_finish(trial, "inbred_cohort", 0xff, 8);
    }
}

TEST(unphased_inbred_samples_lose_their_runs)
{
    trial_t *trial = run_selfers(0.25, false);
    assert_close(get_called_fraction(trial, 3), 0.75, 0.01);
    trial_finish(trial, "inbred_cohort", 0xff, 16);
}

TEST(runs_shared_by_all_haplotypes_are_retained)
{
    trial_t *trial = trial_new(0);
    for (size_t h = 1; h < 2 * INDIVIDUALS; h++)
        copy_haplotype(trial, h, 0, 0.2, 0.5);
    trial_run(trial, INDIVIDUALS, true);
    assert_int_equal(trial->screen.excluded_count, 0);
    trial_finish(trial, nullptr, 0xff, 16);
}

TEST(the_later_of_two_duplicates_is_left_out)
{
    trial_t *trial = trial_new(0);
    copy_haplotype(trial, 6, 3, 0, 1);
    copy_haplotype(trial, 7, 2, 0, 1);
    trial_run(trial, INDIVIDUALS, true);
    trial_finish(trial, "duplicate_samples", 0xf7, 14);
}

TEST(a_child_is_left_out_and_its_parents_stay)
{
    trial_t *trial = trial_new(0);
    copy_haplotype(trial, 0, 2, 0, 1);
    copy_haplotype(trial, 1, 4, 0, 1);
    trial_run(trial, 3, true);
    trial_finish(trial, "related_samples", 0x6, 4);
}

TEST(a_sample_that_lacks_heterozygotes_is_left_out)
{
    trial_t *trial = trial_new(0);
    for (size_t s = 0; s < SITES; s += 2)
        trial->allele[1][s] = trial->allele[0][s];
    trial_run(trial, INDIVIDUALS, true);
    trial_finish(trial, "heterozygosity_outlier", 0xfe, 14);
}

TEST(a_deficit_in_every_sample_drops_the_spectrum)
{
    trial_t *trial = trial_new(0);
    for (size_t h = 0; h < 2 * INDIVIDUALS; h += 2)
        for (size_t s = h % 3; s < SITES; s += 3)
            trial->allele[h + 1][s] = trial->allele[h][s];
    trial_run(trial, INDIVIDUALS, true);
    trial_finish(trial, "heterozygote_deficit", 0xff, 0);
}

TEST(minor_group_is_excluded_and_even_mixture_disables_spectrum)
{
    trial_t *trial = trial_new(2);
    trial_run(trial, INDIVIDUALS, true);
    trial_finish(trial, "population_structure", 0x3f, 12);
    trial = trial_new(4);
    trial_run(trial, INDIVIDUALS, true);
    trial_finish(trial, "population_structure", 0xff, 0);
}

/* Every haplotype is a mosaic of six founders' in 12 Mb segments, so each individual has long
 * runs, as in a population of a few dozen. */
TEST(a_small_population_retains_its_relatives_but_not_its_duplicates)
{
    constexpr int FOUNDERS = 6;
    constexpr int SEGMENTS = 8;
    trial_t *founders = trial_new(0), *trial = trial_new(0);
    for (size_t h = 0; h < 2 * INDIVIDUALS; h++)
        for (size_t start = 0; start < SITES; start += SITES / SEGMENTS)
            memcpy(trial->allele[h] + start,
                   founders->allele[rng_below(&trial->rng, FOUNDERS)] + start, SITES / SEGMENTS);
    free(founders);
    copy_haplotype(trial, 0, 2, 0, 1);
    copy_haplotype(trial, 1, 4, 0, 1);
    copy_haplotype(trial, 14, 12, 0, 1);
    copy_haplotype(trial, 15, 13, 0, 1);
    trial_run(trial, INDIVIDUALS, true);
    assert_null(findings_find(&trial->findings, "related_samples"));
    trial_finish(trial, "duplicate_samples", 0x7f, 14);
}

/* Half the individuals descend from four founder haplotypes, in segments of 1 Mb. */
TEST(an_isolate_is_a_group_and_not_a_family)
{
    constexpr int FOUNDERS = 4;
    constexpr int SEGMENT_SITES = 1000;
    trial_t *founders = trial_new(0), *trial = trial_new(0);
    memcpy(founders->allele, trial->allele[INDIVIDUALS], sizeof trial->allele / 2);
    for (size_t h = INDIVIDUALS; h < 2 * INDIVIDUALS; h++)
        for (size_t start = 0; start < SITES; start += SEGMENT_SITES)
            memcpy(trial->allele[h] + start,
                   founders->allele[rng_below(&trial->rng, FOUNDERS)] + start, SEGMENT_SITES);
    free(founders);
    trial_run(trial, INDIVIDUALS, true);
    assert_int_equal(trial->screen.group_count, 2);
    trial_finish(trial, "population_structure", 0xff, 0);
}

/* More members than structure has landmarks, and more clones than one search records. */
TEST(a_large_cohort_excludes_its_clones_a_child_and_migrants)
{
    constexpr size_t COUNT = 600;
    constexpr size_t SITE_COUNT = 30000;
    constexpr size_t CLONES = 40;
    constexpr size_t MIGRANTS = 50;
    static uint8_t allele[2 * COUNT][SITE_COUNT];
    static uint32_t position[SITE_COUNT];
    rng_t rng = rng_stream(3, 0);
    for (uint32_t s = 0; s < SITE_COUNT; s++) {
        position[s] = (s + 1) * SPACING;
        double resident = rng_uniform(&rng), migrant = s % 4 ? resident : rng_uniform(&rng);
        for (size_t h = 0; h < 2 * COUNT; h++)
            allele[h][s] =
                h >= 2 && h < 2 * (CLONES + 1)
                    ? allele[h % 2][s]
                    : rng_uniform(&rng) < (h / 2 < COUNT - MIGRANTS ? resident : migrant);
        allele[200][s] = allele[400][s];
        allele[201][s] = allele[600][s];
    }
    cohort_t cohort;
    arena_t arena = {};
    sample_selection_t selection;
    error_info_t error;
    assert_ok(cohort_from_matrix(&cohort, 2 * COUNT, SITE_COUNT, (uint8_t *)allele, position,
                                 SITE_COUNT * SPACING, &error),
              &error);
    assert_ok(screen_run(&selection, &(screening_request_t){.cohort = &cohort, .threads = 2},
                         &arena, nullptr, &error),
              &error);
    assert_int_equal(selection.retained_count, COUNT - CLONES - 1 - MIGRANTS);
    for (size_t k = 0; k < selection.retained_count; k++)
        assert_true(selection.retained[k] != 100 && selection.retained[k] < COUNT - MIGRANTS);
    arena_free(&arena);
    cohort_free(&cohort);
}

TEST(every_instruction_set_counts_as_a_loop_over_bits_does)
{
    rng_t rng = rng_stream(2, 0);
    uint64_t first[4], second[4];
    for (size_t k = 0; k < 4; k++) {
        first[k] = rng_bits(&rng);
        second[k] = rng_bits(&rng);
    }
    const size_t bound[] = {3, 3, 40, 64, 200, 256};
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        uint32_t count[5];
        ISA_SELECT(bits_kernels, isa)->count_differences(first, second, bound, 5, count);
        for (size_t w = 0; w < 5; w++) {
            uint32_t expected = 0;
            for (size_t s = bound[w]; s < bound[w + 1]; s++)
                expected += (first[s / 64] ^ second[s / 64]) >> s % 64 & 1;
            assert_int_equal(count[w], expected);
        }
        /* The nine pairs of genotypes, and a site that the second lacks. */
        genotype_word_t a = {01070, 0007, 01777}, b = {0222, 0111, 0777};
        bits_counts_t counts = ISA_SELECT(bits_kernels, isa)->compare(&a, &b, 1);
        assert_int_equal(counts.called, 9);
        assert_int_equal(counts.mismatches, 5 * 1 + 2 * 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_random_sample_is_untouched_even_with_uneven_missing_calls),
        cmocka_unit_test(an_inbred_sample_is_left_out),
        cmocka_unit_test(uncalled_interval_is_not_a_run),
        cmocka_unit_test(a_lone_inbred_genome_loses_only_its_runs),
        cmocka_unit_test(a_lone_genome_keeps_runs_that_are_older_than_a_pedigree),
        cmocka_unit_test(selfers_are_paired_with_each_other),
        cmocka_unit_test(unphased_inbred_samples_lose_their_runs),
        cmocka_unit_test(runs_shared_by_all_haplotypes_are_retained),
        cmocka_unit_test(the_later_of_two_duplicates_is_left_out),
        cmocka_unit_test(a_child_is_left_out_and_its_parents_stay),
        cmocka_unit_test(a_sample_that_lacks_heterozygotes_is_left_out),
        cmocka_unit_test(a_deficit_in_every_sample_drops_the_spectrum),
        cmocka_unit_test(minor_group_is_excluded_and_even_mixture_disables_spectrum),
        cmocka_unit_test(a_small_population_retains_its_relatives_but_not_its_duplicates),
        cmocka_unit_test(an_isolate_is_a_group_and_not_a_family),
        cmocka_unit_test(a_large_cohort_excludes_its_clones_a_child_and_migrants),
        cmocka_unit_test(every_instruction_set_counts_as_a_loop_over_bits_does),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
