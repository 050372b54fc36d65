/* psmcfa, multihetsep, ms output and matrices. */
#include <htslib/kstring.h>

#include "base/rng.h"
#include "support/fixture.h"

TEST(psmcfa_is_read_in_bins)
{
    fixture_t f = {.request.bin_bp = 10};
    const cohort_t *cohort = fixture_cohort(&f, ">a first\nNNTTK\nNt0y\n>b\nTTT\n");
    assert_string_equal(fixture_sites(&f), "50:01 90:01");
    assert_true(cohort->contig_count == 2 && cohort->bin_bp == 10 && !cohort->joint);
    assert_close(cohort->individual[0].called_bp, 90, 0);
    track_t track = {};
    track_request_t request = {0, cohort->contig[0].start, cohort->contig[0].end,
                               .min_uncalled_gap_bp = 100};
    assert_ok(track_fill(&track, cohort, (pair_t){0, 1}, &request, &f.error), &f.error);
    assert_int_equal(track.step_count, 2);
    assert_close(track.step[1].called_bp, 20, 0);
    track_free(&track);
    fixture_free(&f);
    assert_unreadable(">a\nTTZ\n", "line 2: 'Z'");
    assert_unreadable(">a\nTK\n>a\nTK\n", "comes twice");
}

TEST(multihetsep_counts_called_bases_and_keeps_long_gaps)
{
    fixture_t f = {};
    const cohort_t *cohort = fixture_cohort(&f, "1\t9000\t100\tACAA,CAAA\n1\t9100\t50\tGG?T\n"
                                                "1\t59100\t1000\tTTCG\n");
    assert_string_equal(fixture_sites(&f), "9000:0100 9100:00.1 59100:0010");
    assert_close(cohort->individual[0].called_bp, 1150, 0);
    assert_close(cohort->individual[1].called_bp, 1100, 0);
    assert_close(cohort_called_bp(cohort, 0, 9600, 58600), 0, 0);
    fixture_free(&f);
    assert_unreadable("1 n/a 10 AC\n1 80 5 AC\n", "line 1: a row needs");
    assert_unreadable("1 90 10 AC\n1 80 5 AC\n", "must be in order");
    assert_unreadable("1 90 10 AC\n1 95 6 AC\n", "only 5 back");
    assert_unreadable("1 90 10 AC\n1 95 5 ACC\n", "not 2 alleles");
}

TEST(each_replicate_of_ms_is_a_contig)
{
    fixture_t f = {};
    const cohort_t *cohort = fixture_cohort(
        &f, "ms 2 3 -t 5 -r 4 1000 -T\n1 2 3\n\n//\n[9](1:1,2:1);\n"
            "segsites: 3\npositions: 0.1000 0.1000 0.75 \n011\n100\n\n//\nsegsites: 0\n\n//\n"
            "segsites: 1\npositions: 0.0\n1\n0\n");
    assert_string_equal(fixture_sites(&f), "100:01 101:10 750:10 1:10");
    assert_close(cohort->individual[0].called_bp, 3000, 0);
    fixture_free(&f);

    fixture_add(&f, "ms 2 1 -t 5\n1 2 3\n//\nsegsites: 1\npositions: 0.5\n0\n1\n");
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "`length`");
    f.request.length_bp = 80;
    assert_ok(fixture_build(&f), &f.error);
    assert_string_equal(fixture_sites(&f), "40:01");
    fixture_free(&f);
    assert_unreadable("//\nsegsites: 2\npositions: 0.5\n0\n1\n", "segsites: 2");
}

TEST(matrix_spellings_give_the_same_sites)
{
    const char *const forms[] = {
        "{\"haplotypes\": [[0,1,1],\n[1,0,null]], \"positions\": [10,20,30], \"length\": 30}",
        "{\"haplotypes\": [\"011\", \"10.\"], \"span\": 10}",
        "[[0.0,1.0,1.0],[true,false,-1]]",
        "0 1 1\n1 0 .\n",
        "011\n10?\n",
        "0.000 1.000 1.000\n1.000 0.000 nan\n",
        "{\"haplotypes\": [\"011\", \"10.\"], \"positions\": [\"10\", 20, 30], \"length\": \"30\"}",
        "My matrix\r\n\"0\";\"1\";\"1\"\r\n1;0;NA;\r\n;;\r\n",
        "id,10,20,30\nfirst,0,1,1\nsecond,1,0,NA\n",
        "Sample name,10,20,30\nfirst one,0,1,1\nsecond one,1,0,NA\n",
        " id , 10 , 20 , 30\n0 , 1 , 1\n1 , 0 , NA\n",
        ",0,1,2\nfirst,0,1,1\nsecond,1,0,-1\n",
        ",0,1,2\n0,0,1,1\n1,1,0,-1\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 0 1 1\n\"2\" 1 0 NA\n",
        "0.000e+00 1.000e+00 1.000e+00\n1.000e+00 0.000e+00 nan\n",
    };
    for (size_t k = 0; k < COUNT_OF(forms); k++) {
        fixture_t f = {.request.span_bp = 10};
        fixture_cohort(&f, forms[k]);
        assert_string_equal(fixture_sites(&f), "10:01 20:10 30:1.");
        fixture_free(&f);
    }
}

TEST(invalid_matrix_is_rejected)
{
    fixture_t f = {};
    fixture_add(&f, "0 1\n1 0\n");
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "`span`");
    f.request.describe_only = true;
    assert_ok(fixture_build(&f), &f.error);
    assert_finding(f, "unknown_length");
    fixture_free(&f);
    assert_unreadable("0 1\n1 0\n1\n", "row 3 has 1 sites");
    assert_unreadable("0 1\n1 0\n1 2\n", "'2'");
    assert_unreadable("id;1.200;8.700\na;0;1\nb;1;0\n", "decimals or thousands");
    assert_unreadable("0 1 1 0\n1 0 0 1\n1 x 0 1\n", "'x'"); /* not a genetic map */
    assert_unreadable("{\"haplotypes\": [[0,1],\n[1,0]", "malformed at line 2");
    assert_unreadable("{\"haplotypes\": [[0,1],[1,0]], \"positions\": [5]}", "1 positions");
    assert_unreadable("{\"haplotypes\": [[0,1],[1,0]], \"positions\": [5,4]}", "below the one");
    assert_unreadable("{\"rows\": []}", "\"haplotypes\"");
}

TEST(bed_spellings_give_the_same_intervals)
{
    const char *const forms[] = {
        "1\t0\t1\n1\t100\t300\n",
        "track name=x\nbrowser hide all\n# note\nchr1 200  300 a b\nchr1 0 1\nchr1 1e+02 250.0",
        "Sites of run 7\nchrom,start,end\r\n\"1\",0,1\r\n\"1\",100,300\r\n,,\r\n",
        "1 0 1\r1 100 300\r",
        "1\t0\t1\tAA\t5\n1\t100\t300\tCA\t6\n",
    };
    for (size_t k = 0; k < COUNT_OF(forms); k++) {
        fixture_t f = {};
        const dataset_t *mask = fixture_read(&f, forms[k]);
        assert_string_equal(dataset_get_format(mask), "bed");
        assert_int_equal(dataset_get_counts(mask).interval_count, 2);
        assert_close(dataset_get_counts(mask).masked_bp, 201, 0);
        fixture_free(&f);
    }
    assert_unreadable("1 5 9\n1 1,5 2,000\n", "line 2: the start is '1,5'");
    assert_unreadable("1 -5 9\n1 20 30\n", "line 1");
    assert_unreadable("1 5 9\n1 30 20\n", "before its start");
    assert_unreadable("1 5 5\n1 8 8\n", "every interval is empty");
}

/* `row_count` rows of 40 cells. The fraction of ones varies by row, or by column. */
static void write_matrix(kstring_t *text, size_t row_count, bool varies_by_row)
{
    rng_t rng = rng_stream(1, 0);
    for (size_t row = 0; row < row_count; row++)
        for (size_t column = 0; column < 40; column++)
            ksprintf(text, "%d%c",
                     rng_uniform(&rng) < 0.9 / (1 + (varies_by_row ? row : column) % 9),
                     column == 39 ? '\n' : ' ');
}

TEST(matrix_with_a_row_per_site_is_rejected)
{
    kstring_t text = {};
    write_matrix(&text, 300, true);
    assert_unreadable(text.s, "a row for each site");
    write_matrix(ks_clear(&text), 300, false);
    fixture_t f = {.request.span_bp = 10};
    assert_int_equal(fixture_cohort(&f, text.s)->individual_count, 150);
    fixture_free(&f);
    ks_free(&text);
    assert_unreadable("120 0 1 1 0\n450 1 0 0 0\n730 0 0 1 0\n", "a row for each site");
}

/* 1,000 sites, `sites_per_step` at each position, of which a tenth are heterozygous. */
static void write_rounded_ms(kstring_t *text, size_t sites_per_step, int decimal_count)
{
    kputs("ms 2 1 -t 5 -r 5 1000000\n//\nsegsites: 1000\npositions:", ks_clear(text));
    for (size_t site = 0; site < 1000; site++)
        ksprintf(text, " %.*f", decimal_count, 1e-3 * (double)(site - site % sites_per_step));
    for (size_t cell = 0; cell < 2000; cell++)
        ksprintf(text, "%s%d", cell % 1000 == 0 ? "\n" : "", cell < 1000 && cell % 10 == 0);
}

TEST(rounded_ms_positions_are_spread_over_their_step)
{
    kstring_t text = {};
    write_rounded_ms(&text, 2, 3);
    fixture_t f = {};
    const cohort_t *cohort = fixture_cohort(&f, text.s);
    assert_int_equal(cohort->site_count, 1000);
    double mean_distance = 0;
    for (size_t site = 0; site < 1000; site += 2) {
        assert_close(cohort->position[site], 1000.0 * (double)site, 501);
        mean_distance += (cohort->position[site + 1] - cohort->position[site]) / 500.0;
    }
    assert_close(mean_distance, 1000.0 / 3, 40); /* between two uniform draws */
    fixture_free(&f);
    write_rounded_ms(&text, 10, 2);
    assert_unreadable(text.s, "rounded to 2 decimals");
    ks_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(psmcfa_is_read_in_bins),
        cmocka_unit_test(multihetsep_counts_called_bases_and_keeps_long_gaps),
        cmocka_unit_test(each_replicate_of_ms_is_a_contig),
        cmocka_unit_test(matrix_spellings_give_the_same_sites),
        cmocka_unit_test(invalid_matrix_is_rejected),
        cmocka_unit_test(bed_spellings_give_the_same_intervals),
        cmocka_unit_test(matrix_with_a_row_per_site_is_rejected),
        cmocka_unit_test(rounded_ms_positions_are_spread_over_their_step),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
