/* FORMAT fields, and callers' own forms of gVCF and all-sites files, as VCF and as BCF. */
#include <stdio.h>

#include "support/both_encodings.h"

TEST(a_failed_genotype_filter_makes_the_call_missing)
{
    fixture_t f = {};
    assert_sites_in_both_encodings(
        &f,
        DECLARED("a b c") "1 10 . A C . . . GT:FT 0/1:low 0/1:PASS 0/1:.\n"
                          "1 20 . A C . . . GT:DP:FT 0/1:9 0/0:9:low;other 1/1:.:PASS\n",
        "10:..0101 20:01..11");
    assert_finding(f, "failed_genotype_filters");
    fixture_free(&f);
}

TEST(calls_without_reads_are_missing_unless_imputed)
{
    fixture_t f = {};
    assert_sites_in_both_encodings(
        &f,
        DECLARED("a b") "1 10 . A C . . . GT:PL 0/1:0,0,0 0/0:0,3,30\n"
                        "1 20 . A C . . . GT:AD:DP 0/0:0,0:. 0/1:2,2:.\n"
                        "1 30 . A C,G . . . GT:AD 0/0:0,0,0 2/2:0,0,7\n"
                        "1 40 . A C . . . GT:DP:DS 0/0:0:0.1 0/1:0:0.9\n"
                        "1 50 . A C . . . GT:DP 0|0:0 1|0:0\n"
                        "1 60 . A C . . . GT:DP:GP 0/0:0:1,0,0 0/1:4:0,1,0\n"
                        "1 70 . A C . . . GT:PL:DP:GP 0/0:0,0,0:0:1,0,0 0/1:9,0,9:2:0,1,0\n",
        "10:..00 20:..01 30:..00 40:0001 50:0010 60:0001 70:..01");
    fixture_free(&f);
}

static void assert_called_bp(const char *text, const char *sites, double called_bp)
{
    fixture_t f = {};
    assert_close(assert_sites_in_both_encodings(&f, text, sites)->individual[0].called_bp,
                 called_bp, 0);
    fixture_free(&f);
}

TEST(depth_in_info_decides_whether_a_reference_record_is_called)
{
    assert_called_bp(DECLARED("a") "1 1 . A . . . DP=20 GT:PL 0/0:0\n"
                                   "1 2 . A . . . DP=0;DP4=0,0,0,0 GT:PL 0/0:0\n"
                                   "1 3 . A . . . DP=2;DP4=0,0,0,0 GT 0/0\n"
                                   "1 4 . A . . . DP=10;DP4=0,10,0,0 GT 0/0\n"
                                   "1 5 . A C . . DP=20 GT 0/1\n",
                     "5:01", 3);
}

TEST(an_overlapping_deletion_alone_is_a_reference_record)
{
    assert_called_bp(DECLARED("a") "1 1 . A * . . . GT 0/0\n1 2 . A * . . . GT ./.\n"
                                   "1 3 . A *,<NON_REF> . . . GT 0/0\n1 4 . A C . . . GT 0/1\n",
                     "4:01", 3);
}

TEST(a_block_without_a_genotype_is_called_if_it_has_reads)
{
    assert_called_bp(DECLARED("a") "1 1 . A <*> . . END=50 DP:MIN_DP 20:9\n"
                                   "1 51 . A <*> . . END=90 DP:MIN_DP 0:0\n"
                                   "1 91 . A C . . . GT:DP 0/1:20\n",
                     "91:01", 51);
}

TEST(variants_may_precede_all_reference_records)
{
    fixture_t f = {};
    const cohort_t *cohort =
        assert_sites_in_both_encodings(&f,
                                       DECLARED("a b") "1 10 . A C . . . GT 0/1 ./.\n"
                                                       "1 20 . A C . . . GT 0/0 0/1\n"
                                                       "1 1 . A . . . END=9 GT 0/0 0/0\n"
                                                       "1 11 . A . . . END=19 GT 0/0 0/0\n",
                                       "10:01.. 20:0001");
    assert_close(cohort->individual[0].called_bp, 20, 0);
    assert_close(cohort->individual[1].called_bp, 19, 0);
    fixture_free(&f);
}

TEST(each_sample_has_its_own_block_length)
{
    fixture_t f = {};
    const cohort_t *cohort =
        assert_sites_in_both_encodings(&f,
                                       DECLARED("a b") "1 1 . A <*> . . . GT:LEN 0/0:49 0/0:100\n"
                                                       "1 50 . A C . . . GT:LEN 0/1 .\n"
                                                       "1 51 . A <*> . . . GT:LEN 0/0:10 .\n"
                                                       "1 101 . A C . . . GT . 0/1\n"
                                                       "1 201 . A <*> . . END=300 GT 0/0 .\n",
                                       "50:0100 101:..01");
    assert_close(cohort->individual[0].called_bp, 160, 0);
    assert_close(cohort->individual[1].called_bp, 101, 0);
    assert_close(cohort_called_bp(cohort, 0, 0, 1000), 201, 0);
    fixture_free(&f);
}

/* Sample a has one phase set, and b a new one at every fifth site. */
static void assert_phased(const char *keys, bool is_second_phased)
{
    char text[4096] = DECLARED("a b"), sites[512] = "";
    for (int site = 1; site <= 20; site++) {
        size_t length = strlen(text), sites_length = strlen(sites);
        snprintf(text + length, sizeof text - length, "1 %d . A C . . . %s 0|1:7 1|0:%d\n", site,
                 keys, site / 5);
        snprintf(sites + sites_length, sizeof sites - sites_length, "%s%d:0110",
                 site > 1 ? " " : "", site);
    }
    fixture_t f = {};
    const cohort_t *cohort = assert_sites_in_both_encodings(&f, text, sites);
    assert_true(cohort->individual[0].phased);
    assert_int_equal(cohort->individual[1].phased, is_second_phased);
    assert_int_equal(findings_find(&f.findings, "phase_sets") == nullptr, is_second_phased);
    fixture_free(&f);
}

TEST(short_phase_sets_leave_a_sample_unphased)
{
    assert_phased("GT:PS", false);
}

TEST(phase_sets_carried_over_from_gatk_are_ignored)
{
    assert_phased("GT:PS:PID", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_genotype_filter_makes_the_call_missing),
        cmocka_unit_test(calls_without_reads_are_missing_unless_imputed),
        cmocka_unit_test(depth_in_info_decides_whether_a_reference_record_is_called),
        cmocka_unit_test(an_overlapping_deletion_alone_is_a_reference_record),
        cmocka_unit_test(a_block_without_a_genotype_is_called_if_it_has_reads),
        cmocka_unit_test(variants_may_precede_all_reference_records),
        cmocka_unit_test(each_sample_has_its_own_block_length),
        cmocka_unit_test(short_phase_sets_leave_a_sample_unphased),
        cmocka_unit_test(phase_sets_carried_over_from_gatk_are_ignored),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
