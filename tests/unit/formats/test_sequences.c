/* Consensus FASTA and FASTQ, and SMC++'s run-length rows. */
#include <htslib/kstring.h>

#include "support/fixture.h"

static void assert_individual(const char *text, const char *sites, double called_bp)
{
    fixture_t f = {};
    const cohort_t *cohort = fixture_cohort(&f, text);
    assert_string_equal(fixture_sites(&f), sites);
    assert_close(cohort->individual[0].called_bp, called_bp, 0);
    assert_true(cohort->bin_bp == 0 && !cohort->individual[0].phased);
    fixture_free(&f);
}

TEST(iupac_codes_are_heterozygous_sites)
{
    assert_individual(">a x\nNNNN\nACGRT\nAC-YG\n>b\nWACG\n", "8:01 13:01 1:01", 13);
    assert_individual(">a\nacgrtacg\n", "4:01", 8);
    fixture_t f = {};
    fixture_add(&f, ">chr1\nACGTACGT\n");
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "without IUPAC codes");
    fixture_free(&f);
    assert_unreadable(">a\nACGRE\n", "'E' is not a base");
}

TEST(alphabet_is_detected_after_a_long_uncalled_prefix)
{
    kstring_t text = {};
    kputs(">a\n", &text);
    for (size_t line = 0; line < 20000; line++)
        kputs("NNNNNNNNNN\n", &text);
    kputs("ACGRT\n", &text);
    assert_individual(text.s, "200004:01", 5);
    ks_free(&text);
}

TEST(lower_case_is_called_only_if_it_is_as_heterozygous_as_upper_case)
{
    const struct {
        const char *unit;
        double called_bp, heterozygous_sites;
    } cases[] = {
        {"ACGRTacgyt", 1000, 200},
        {"ACGRTacgYt", 1000, 200},
        {"ACGRTacgct", 500, 100},
        {"ACGRTarwyt", 500, 100},
    };
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        kstring_t text = {};
        kputs(">a\n", &text);
        for (size_t repeat = 0; repeat < 100; repeat++)
            kputs(cases[k].unit, &text);
        fixture_t f = {};
        const individual_t *individual = fixture_cohort(&f, text.s)->individual;
        assert_close(individual->called_bp, cases[k].called_bp, 0);
        assert_close(individual->heterozygous_sites, cases[k].heterozygous_sites, 0);
        fixture_free(&f);
        ks_free(&text);
    }
}

TEST(fastq_drops_lower_case_and_low_quality_bases)
{
    assert_individual("@a\nnnARC\nGyKTA\n+\n!!~~~\n@~+~~\n@b\nSA\n+b\n~~\n", "4:01 1:01", 8);
    assert_unreadable("@a\nACRG\n+\n~~\n", "another number of qualities");
    assert_unreadable("@a\nACRG\n", "ends before the qualities");
}

TEST(smcpp_rows_give_the_distinguished_pair)
{
    assert_individual("# SMC++ {\"dist\": [[[\"x\", 0], [\"x\", 1]]]}\n"
                      "10 0 0 4\n1 1 2 4\n5 -1 0 0\n1 2 1 4\n2 1 0 4\n",
                      "11:01 18:01 19:01", 14);
    assert_individual("# SMC++ {\"dist\": [[], [[\"x\", 0], [\"x\", 1]]]}\n"
                      "10 -1 0 4 0 0 2\n1 -1 2 4 1 0 2\n",
                      "11:01", 11);
    assert_unreadable("# SMC++ {\"dist\": [[[\"x\", 0]], [[\"y\", 0]]]}\n1 0 0 0 0 0 0\n",
                      "spans two populations");
    assert_unreadable("# SMC++ {}\n10 3 0 4\n", "line 2: an SMC++ row");
}

TEST(smcpp_row_over_an_unmasked_centromere_is_uncalled)
{
    kstring_t text = {};
    kputs("# SMC++ {}\n3000000 0 0 4\n30000 0 0 4\n", &text);
    for (size_t site = 0; site < 5000; site++)
        kputs("499 0 0 4\n1 1 0 4\n", &text);
    fixture_t f = {};
    assert_close(fixture_cohort(&f, text.s)->individual->called_bp, 2530000, 1);
    fixture_free(&f);
    ks_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(iupac_codes_are_heterozygous_sites),
        cmocka_unit_test(alphabet_is_detected_after_a_long_uncalled_prefix),
        cmocka_unit_test(lower_case_is_called_only_if_it_is_as_heterozygous_as_upper_case),
        cmocka_unit_test(fastq_drops_lower_case_and_low_quality_bases),
        cmocka_unit_test(smcpp_rows_give_the_distinguished_pair),
        cmocka_unit_test(smcpp_row_over_an_unmasked_centromere_is_uncalled),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
