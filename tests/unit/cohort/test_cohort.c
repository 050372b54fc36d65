/* Merging files, and choosing samples and bases. */
#include "cohort/view.h"
#include "dataset/dataset_internal.h"
#include "support/fixture.h"

#define TWO_SAMPLES                                                                                \
    VCF("a b")                                                                                     \
    "1 100 . A C . . . GT 0|1 0|0\n1 200 . A C . . . GT 1|0 0|1\n"                                 \
    "1 300 . A C . . . GT 1|1 1|0\n"

TEST(a_view_modifies_neither_its_cohort_nor_the_dataset)
{
    fixture_t f = {};
    const cohort_t *cohort = fixture_cohort(&f, TWO_SAMPLES);
    assert_ptr_equal(cohort->allele, f.dataset[0]->allele);
    cohort_t base = f.cohort;
    cohort_exclusion_t exclusion = {0, 1, &(cohort_range_t){0, 150, 250}};
    assert_ok(cohort_view_init(&f.cohort, &base, &exclusion, 1, &f.error), &f.error);
    assert_string_equal(fixture_sites(&f), "100:0100 200:..01 300:1110");
    assert_close(cohort->individual[0].called_bp, base.individual[0].called_bp - 100, 1e-12);
    cohort_free(&f.cohort);
    f.cohort = base;
    assert_string_equal(fixture_sites(&f), "100:0100 200:1001 300:1110");
    fixture_free(&f);
}

TEST(samples_are_chosen_by_name_and_in_order)
{
    fixture_t f = {.request = {.sample_count = 2, .samples = (const char *[]){"b", "a"}}};
    fixture_cohort(&f, TWO_SAMPLES);
    assert_string_equal(fixture_sites(&f), "100:0001 200:0110 300:1011");
    assert_string_equal(f.cohort.haplotype_name[1], "b.1");
    f.request.samples = (const char *[]){"b", "c"};
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "no sample is named 'c'");
    f.request.samples = (const char *[]){"b", "b"};
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "twice");
    fixture_free(&f);
}

TEST(masks_are_half_open_from_zero)
{
    fixture_t f = {};
    fixture_include(&f, "chr1 100 250\n");
    fixture_include(&f, "1 299 400\n");
    fixture_exclude(&f, "1 350 999\n");
    sample_mask_t sample_calls[] = {{"a", fixture_read(&f, "1 199 200\n"), true},
                                    {"b", fixture_read(&f, "1 0 200\n"), false}};
    f.request.sample_mask_count = 2;
    f.request.sample_mask = sample_calls;
    const cohort_t *cohort = fixture_cohort(&f, TWO_SAMPLES);
    assert_string_equal(fixture_sites(&f), "200:..01 300:11..");
    assert_close(cohort_called_bp(cohort, 0, 0, 1000), 201, 0);
    assert_close(cohort->individual[0].called_bp, 200, 0);
    assert_close(cohort->individual[1].called_bp, 100, 0);
    fixture_free(&f);
}

TEST(a_mask_that_cannot_be_meant_is_refused)
{
    const char *const cases[][2] = {{"NC_000001.11 0 5\n", "matches no contig"},
                                    {"1 0 1000\n", "no called bases"},
                                    {TWO_SAMPLES, "is not a mask"}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        fixture_t f = {};
        fixture_add(&f, TWO_SAMPLES);
        fixture_exclude(&f, cases[k][0]);
        assert_refused(fixture_build(&f), ERR_INPUT, &f.error, cases[k][1]);
        assert_string_equal(f.error.field, "exclude_mask");
        fixture_free(&f);
    }
}

TEST(regions_are_inclusive_from_one)
{
    const struct {
        const char *text;
        double bases;
    } cases[] = {{"chr1", 1000},      {"1:100-200", 101},        {"1:901-", 100},
                 {"1:1-1,000", 1000}, {"1:1-10, 1:21-0.1k", 90}, {"1:1-1e2,1:51-200", 200}};
    fixture_t f = {};
    fixture_add(&f, TWO_SAMPLES);
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        f.request.region = cases[k].text;
        assert_ok(fixture_build(&f), &f.error);
        assert_close(f.cohort.individual[0].called_bp, cases[k].bases, 0);
    }
    const char *const bad[][2] = {{"2", "no contig"},
                                  {"1:9-5", "not a region"},
                                  {"1:x", "not a region"},
                                  {"1:2000-3000", "no called bases"}};
    for (size_t k = 0; k < COUNT_OF(bad); k++) {
        f.request.region = bad[k][0];
        assert_refused(fixture_build(&f), ERR_INPUT, &f.error, bad[k][1]);
    }
    fixture_free(&f);
}

TEST(files_of_different_chromosomes_match_samples_by_name)
{
    fixture_t f = {};
    fixture_add(&f, TWO_SAMPLES);
    const cohort_t *cohort = fixture_cohort(&f, VCF("b a") "2 50 . A C . . . GT 1|1 0|1\n");
    assert_string_equal(fixture_sites(&f), "100:0100 200:1001 300:1110 50:0111");
    assert_true(cohort->contig_count == 2 && cohort->joint);
    fixture_add(&f, TWO_SAMPLES);
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "both have sample");
    fixture_free(&f);
}

TEST(files_of_different_samples_keep_their_own_called_bases)
{
    fixture_t f = {};
    fixture_add(&f, VCF("a") "1 100 . A C . . . GT 0|1\n1 200 . A C . . . GT 1|0\n");
    const cohort_t *cohort = fixture_cohort(
        &f, VCF("b") "chr1 151 . A <*> . . END=249 GT 0|0\nchr1 250 . A C . . . GT 1|0\n");
    assert_string_equal(fixture_sites(&f), "100:01.. 200:1000 250:0010");
    assert_close(cohort->individual[0].called_bp, 1000, 0);
    assert_close(cohort->individual[1].called_bp, 100, 0);
    fixture_free(&f);
}

TEST(files_without_names_are_new_samples_only_if_they_fraction_a_contig)
{
    fixture_t f = {};
    fixture_add(&f, ">1\nTKT\n");
    fixture_add(&f, ">1\nKNT\n");
    const cohort_t *cohort = fixture_cohort(&f, ">2\nK\n");
    assert_string_equal(fixture_sites(&f), "100:0001 200:01.. 100:01..");
    assert_close(cohort->individual[0].called_bp, 400, 0);
    assert_close(cohort->individual[1].called_bp, 200, 0);
    fixture_add(&f, TWO_SAMPLES);
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "in bins");
    fixture_free(&f);
}

TEST(sex_chromosomes_are_left_out_unless_asked_for)
{
    fixture_t f = {};
    const cohort_t *cohort = fixture_cohort(
        &f, TWO_SAMPLES
        "chrM 5 . A C . . . GT 1|1 0|0\n"
        "23 1 . A C . . . GT 1 0|1\n23 2 . A C . . . GT 0 0|1\n23 3 . A C . . . GT 1 0|1\n");
    assert_int_equal(cohort->contig_count, 1);
    assert_finding(f, "non_autosomal_left_out");
    f.request.region = "23";
    assert_ok(fixture_build(&f), &f.error);
    assert_string_equal(fixture_sites(&f), "1:..01 2:..01 3:..01");
    assert_close(f.cohort.individual[0].called_bp, 0, 0);
    fixture_free(&f);
    cohort = fixture_cohort(&f, VCF("a") "IX 5 . A C . . . GT 0|1\nX 5 . A C . . . GT 0|1\n");
    assert_int_equal(cohort->contig_count, 2);
    fixture_free(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_modifies_neither_its_cohort_nor_the_dataset),
        cmocka_unit_test(samples_are_chosen_by_name_and_in_order),
        cmocka_unit_test(masks_are_half_open_from_zero),
        cmocka_unit_test(a_mask_that_cannot_be_meant_is_refused),
        cmocka_unit_test(regions_are_inclusive_from_one),
        cmocka_unit_test(files_of_different_chromosomes_match_samples_by_name),
        cmocka_unit_test(files_of_different_samples_keep_their_own_called_bases),
        cmocka_unit_test(files_without_names_are_new_samples_only_if_they_fraction_a_contig),
        cmocka_unit_test(sex_chromosomes_are_left_out_unless_asked_for),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
