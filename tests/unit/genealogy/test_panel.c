#include "sample.h"

static void set_site(sample_t *sample, size_t site, const char *calls)
{
    for (size_t i = 0; i < sample->n; i++)
        sample->matrix[i * sample->sites + site] = (uint8_t)(calls[i] - '0');
}

TEST(monomorphic_sites_are_excluded)
{
    sample_t sample;
    sample_init(&sample, 6, 100, 0);
    set_site(&sample, 0, "000000");
    set_site(&sample, 64, "111111");
    set_site(&sample, 70, "112211");
    sample_rebuild(&sample);
    assert_int_equal(sample.panel.site_count, 97);
    assert_int_equal(sample.panel.position[63], sample.position[65]);
    assert_close(sample.weighted_sites.site[63].exposure,
                 (sample.position[65] - sample.position[63]) * SAMPLE_MUTATION_RATE *
                     sample.panel.unit_gen,
                 1e-6);
    sample_free(&sample);
}

TEST(derived_allele_is_the_minor_unless_aa_is_given)
{
    sample_t sample;
    sample_init(&sample, 6, 10, 0);
    set_site(&sample, 3, "101121");
    sample_rebuild(&sample);
    uint64_t known = 0, is_alt = 0;
    sample.cohort.ancestral_known = &known;
    sample.cohort.ancestral_is_alt = &is_alt;
    weighted_sites_load(&sample.weighted_sites, &sample.panel, sample.all);
    assert_memory_equal(sample.weighted_sites.call + 18, ((uint8_t[]){0, 1, 0, 0, 2, 0}), 6);
    assert_close(sample.weighted_sites.site[3].frequency, 0.2, 1e-6);

    known = 1 << 3;
    weighted_sites_load(&sample.weighted_sites, &sample.panel, sample.all);
    assert_memory_equal(sample.weighted_sites.call + 18, ((uint8_t[]){1, 0, 1, 1, 2, 1}), 6);
    assert_close(sample.weighted_sites.site[3].carriers, 4, 0);
    sample_free(&sample);
}

TEST(a_map_sets_the_recombination_between_sites)
{
    sample_t sample;
    sample_init(&sample, 6, 100, 0);
    const site_weights_t before[] = {sample.weighted_sites.site[10],
                                     sample.weighted_sites.site[90]};
    const uint32_t middle = sample.position[50];
    sample.panel.map = &(genetic_map_t){3, (uint32_t[]){0, middle, 100000000},
                                        (double[]){0, 2e-8 * middle, 2e-8 * middle}};
    weighted_sites_load(&sample.weighted_sites, &sample.panel, sample.all);
    assert_close(sample.weighted_sites.site[10].crossing / before[0].crossing, 2, 1e-5);
    assert_close(sample.weighted_sites.site[90].crossing / before[1].crossing, 0.01, 1e-5);
    assert_close(sample.weighted_sites.site[10].exposure, before[0].exposure, 0);
    sample_free(&sample);
}

TEST(a_thinned_panel_keeps_evenly_spaced_haplotypes_and_their_sites)
{
    sample_t sample;
    sample_init(&sample, 8, 2, 0);
    set_site(&sample, 0, "01010001");
    set_site(&sample, 1, "00000110");
    sample_rebuild(&sample);
    haplotype_panel_t thin;
    error_info_t error;
    assert_ok(panel_init_subset(&thin, &sample.panel, 4, &sample.history, &error), &error);
    assert_int_equal(thin.site_count, 1);
    weighted_sites_t weighted_sites = weighted_sites_init(&thin.arena, 4, 1);
    weighted_sites_load(&weighted_sites, &thin, (site_range_t){0, 0, 1});
    assert_memory_equal(weighted_sites.call, ((uint8_t[]){0, 0, 0, 1}), 4);
    assert_true(thin.unit_gen > 1.5 * sample.panel.unit_gen);
    panel_free(&thin);
    sample_free(&sample);
}

TEST(windows_and_flanks_stay_within_their_contig)
{
    const haplotype_panel_t panel = {.contig_start = (size_t[]){0, 100, 100, 130}};
    assert_int_equal(panel_select_window(&panel, 3, 40).first, 0);
    assert_int_equal(panel_select_window(&panel, 50, 40).first, 30);
    assert_int_equal(panel_select_window(&panel, 99, 40).first, 60);
    const site_range_t small = panel_select_window(&panel, 100, 40);
    assert_true(small.contig == 2 && small.first == 100 && small.count == 30);
    const site_range_t wide = panel_widen(&panel, (site_range_t){2, 105, 5}, 10);
    assert_true(wide.first == 100 && wide.count == 20);
}

TEST(unusable_cohorts_are_rejected)
{
    sample_t sample;
    sample_init(&sample, 6, 10, 0);
    haplotype_panel_t panel;
    error_info_t error;
    cohort_t cohort = sample.cohort;
    cohort.individual_count = 1;
    assert_refused(panel_init(&panel, &cohort, PANEL_MAX_HAPLOTYPES, &error), ERR_INPUT, &error,
                   "at least 4 haplotypes");
    cohort.individual_count = 129;
    assert_refused(panel_init(&panel, &cohort, PANEL_MAX_HAPLOTYPES, &error), ERR_LIMIT, &error,
                   "at most 256 haplotypes");
    cohort.joint = false;
    assert_refused(panel_init(&panel, &cohort, PANEL_MAX_HAPLOTYPES, &error), ERR_INPUT, &error,
                   "called together");
    sample.cohort.individual[1].phased = false;
    assert_refused(panel_init(&panel, &sample.cohort, PANEL_MAX_HAPLOTYPES, &error), ERR_INPUT,
                   &error, "s1 is unphased");
    sample_free(&sample);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(monomorphic_sites_are_excluded),
        cmocka_unit_test(derived_allele_is_the_minor_unless_aa_is_given),
        cmocka_unit_test(a_map_sets_the_recombination_between_sites),
        cmocka_unit_test(a_thinned_panel_keeps_evenly_spaced_haplotypes_and_their_sites),
        cmocka_unit_test(windows_and_flanks_stay_within_their_contig),
        cmocka_unit_test(unusable_cohorts_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
