/* The meaning of VCF records. */
#include <sys/stat.h>

#include "support/both_encodings.h"

TEST(snps_are_kept_and_the_rest_reported)
{
    fixture_t f = {};
    const cohort_t *cohort =
        assert_sites_in_both_encodings(&f,
                                       DECLARED("a b") "1 10 . A C . PASS AA=c GT 0|1 1/0\n"
                                                       "1 20 . A AT . PASS . GT 0|1 0|1\n"
                                                       "1 30 . A G . low . GT 0|1 0|1\n"
                                                       "1 40 . A <DEL> . . END=900 GT 0|1 0|1\n"
                                                       "1 50 . ACG TCA . . . GT 1|0 0/0\n"
                                                       "1 60 . AT CT,A . . AA=A GT 1|2 1/1\n"
                                                       "1 70 . A G,* . . . GT 1|1 2/1\n",
                                       "10:0110 50:1000 52:1000 60:1011 70:11.1");
    assert_true(cohort->individual[0].phased && !cohort->individual[1].phased);
    assert_close(cohort->individual[0].called_bp, 1000, 0);
    assert_int_equal(*cohort->ancestral_known, 1 | 8);
    assert_int_equal(*cohort->ancestral_is_alt, 1);
    assert_finding(f, "failed_filters");
    assert_finding(f, "indels_left_out");
    fixture_free(&f);
}

TEST(split_records_give_what_joined_ones_do)
{
    const char *sites = "10:100100 20:010011 30:010000";
    fixture_t joined = {}, split = {};
    assert_sites_in_both_encodings(&joined,
                                   DECLARED("a b c") "1 10 . A C,G . . . GT 1|2 0|2 0|0\n"
                                                     "1 20 . A C,G . . . GT 1|2 1|1 2|2\n"
                                                     "1 30 . A C . . . GT 0|1 0|0 0|0\n",
                                   sites);
    assert_sites_in_both_encodings(&split,
                                   DECLARED("a b c") "1 10 . A C . . . GT 1|0 0|0 0|0\n"
                                                     "1 10 . A G . . . GT 1/0 0|1 0|0\n"
                                                     "1 20 . A C . . . GT 1|. 1|1 .|.\n"
                                                     "1 20 . A G . . . GT .|1 .|. 1|1\n"
                                                     "1 30 . A C . . . GT 0|1 0|0 0|0\n"
                                                     "1 30 . A C . . . GT 1|0 0|0 0|0\n",
                                   sites);
    assert_finding(split, "repeated_positions");
    fixture_free(&joined);
    fixture_free(&split);
}

TEST(records_may_come_in_any_order)
{
    fixture_t f = {};
    assert_sites_in_both_encodings(
        &f,
        DECLARED("a") "1 30 . A C . . . GT 0|1\n1 10 . A C . . . GT 1|.\n"
                      "1 30 . A C . . . GT 1|1\n1 20 . A C . . . GT 1|0\n",
        "10:1. 20:10 30:01");
    fixture_free(&f);
}

TEST(a_missing_call_takes_the_bases_back_to_the_previous_site)
{
    fixture_t f = {};
    const cohort_t *cohort =
        assert_sites_in_both_encodings(&f,
                                       DECLARED("a b") "1 100 . A C . . . GT:DP 0/1:300 ./.:.\n"
                                                       "1 130 . A C . . . GT:DP 0/0:0 0/1:9\n"
                                                       "1 200 . A C . . . GT 0/1/1 0/1\n",
                                       "100:01.. 130:..01 200:..01");
    assert_close(cohort->individual[0].called_bp, 1000 - 30 - 70, 0);
    assert_close(cohort->individual[1].called_bp, 1000 - 100, 0);
    assert_finding(f, "missing_calls");
    assert_finding(f, "polyploid_calls");
    fixture_free(&f);
}

TEST(a_gvcf_calls_only_what_it_lists)
{
    fixture_t f = {};
    const cohort_t *cohort = assert_sites_in_both_encodings(
        &f,
        DECLARED("a b") "1 100 . A C,<NON_REF> . . . GT:DP 0/1:9 0/0:9\n"
                        "1 101 . A <NON_REF> . . END=200 GT:DP 0/0:9 0/0:9\n"
                        "1 201 . A <*> . . END=600 GT:DP 0/0:9 0/0:0\n"
                        "1 601 . A <*> . . END=700 GT ./. ./.\n"
                        "1 701 . A . . low . GT 0/0 0/0\n"
                        "1 702 . A . . . . GT ./. 0/0\n"
                        "1 703 . A C . . . GT ./. 0/1\n"
                        "1 704 . A . . . . GT 0/0 0/0\n",
        "100:0100 703:..01");
    assert_close(cohort_called_bp(cohort, 0, 0, 1000), 501 + 3, 0);
    assert_close(cohort->individual[0].called_bp, 501 + 1, 0);
    assert_close(cohort->individual[1].called_bp, 101 + 3, 0);
    fixture_free(&f);
}

TEST(scattered_records_without_an_alternative_do_not_make_a_gvcf)
{
    fixture_t f = {};
    const cohort_t *cohort = assert_sites_in_both_encodings(
        &f,
        DECLARED(
            "a") "1 100 . A . . . . GT 0|0\n1 200 . A . . . . GT 0|0\n1 300 . A C . . . GT 0|1\n",
        "300:01");
    assert_close(cohort->individual[0].called_bp, 1000, 0);
    fixture_free(&f);
}

TEST(haploids_are_paired)
{
    fixture_t f = {};
    const cohort_t *cohort = assert_sites_in_both_encodings(
        &f, DECLARED("a d b c") "1 10 . A C . . . GT 1 0|1 0 1\n1 20 . A C . . . GT . 1|1 1 1\n",
        "10:0110 20:11.1");
    assert_string_equal(cohort->individual[1].name, "a+b");
    assert_string_equal(cohort->haplotype_name[3], "b.0");
    assert_finding(f, "haploid_left_out");
    f.request.sample_count = 1;
    f.request.samples = (const char *[]){"c+a"};
    assert_ok(fixture_build(&f), &f.error);
    assert_string_equal(fixture_sites(&f), "10:11 20:1.");
    f.request.samples = (const char *[]){"c"};
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "haploid and alone");
    fixture_free(&f);
}

TEST(polyploids_are_refused)
{
    fixture_t f = {};
    fixture_add(&f, VCF("a") "1 10 . A C . . . GT 0/0/1/1\n");
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "more than two alleles");
    fixture_free(&f);
}

TEST(a_byte_order_mark_and_windows_line_ends_change_nothing)
{
    fixture_t f = {};
    fixture_cohort(
        &f, "\xef\xbb\xbf" VCF("a\r") "1 10 . A C . . . GT 0|1\r\n\r\n1 20 . A C . . . GT 1|0");
    assert_string_equal(fixture_sites(&f), "10:01 20:10");
    assert_string_equal(f.cohort.individual[0].name, "a");
    fixture_free(&f);
}

TEST(bad_records_are_refused_with_their_line)
{
    assert_unreadable(VCF("a") "1 abc . A C . . . GT 0|1\n", "input, line 4: POS is 'abc'");
    assert_unreadable(VCF("a") "1 5 . A C . . . GT 0/7\n", "sample a has allele 7");
    assert_unreadable(VCF("a") "1 5 . A C . . . GT A/C\n", "'A/C'");
    assert_unreadable(VCF("a b") "1 5 . A C . . . GT 0/1\n", "fewer genotypes");
    assert_unreadable(VCF("a") "1 5 . A C . . . GT 0/1 0/1\n", "more genotypes");
    assert_unreadable(VCF("a") "1 5\n", "has 2 tab-separated columns");
    assert_unreadable(VCF("a a"), "two samples are named 'a'");
    assert_unreadable(VCF(""), "no samples");
    assert_unreadable(VCF("a") VCF("b"), "second header");
    assert_unreadable("##fileformat=VCFv4.2\n", "no #CHROM");
}

TEST(compressed_files_that_are_cut_or_too_large_are_refused)
{
    const char *const modes[] = {"wz", "wb", "wg"};
    for (size_t k = 0; k < COUNT_OF(modes); k++) {
        const char *path = convert_vcf(DECLARED("a") "1 5 . A C . . . GT 0|1\n", modes[k]);
        dataset_t *data;
        error_info_t error;
        assert_refused(dataset_read(&data, path, &(dataset_options_t){.max_bytes = 20}, &error),
                       ERR_LIMIT, &error, "limit of 20 bytes");
        struct stat file;
        assert_int_equal(stat(path, &file), 0);
        assert_int_equal(truncate(path, file.st_size - 28), 0); /* BGZF's last, empty block */
        assert_refused(dataset_read(&data, path, &(dataset_options_t){}, &error), ERR_INPUT, &error,
                       "cut short");
        unlink(path);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(snps_are_kept_and_the_rest_reported),
        cmocka_unit_test(split_records_give_what_joined_ones_do),
        cmocka_unit_test(records_may_come_in_any_order),
        cmocka_unit_test(a_missing_call_takes_the_bases_back_to_the_previous_site),
        cmocka_unit_test(a_gvcf_calls_only_what_it_lists),
        cmocka_unit_test(scattered_records_without_an_alternative_do_not_make_a_gvcf),
        cmocka_unit_test(haploids_are_paired),
        cmocka_unit_test(polyploids_are_refused),
        cmocka_unit_test(a_byte_order_mark_and_windows_line_ends_change_nothing),
        cmocka_unit_test(bad_records_are_refused_with_their_line),
        cmocka_unit_test(compressed_files_that_are_cut_or_too_large_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
