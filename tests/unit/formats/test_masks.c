/* Masks in each format and spelling, and their agreement with the genotypes. */
#include <htslib/kstring.h>

#include "dataset/dataset_internal.h"
#include "support/fixture.h"

static const char *format_spans(const dataset_t *mask, spans_t spans)
{
    static char text[400];
    text[0] = '\0';
    for (size_t k = 0, length = 0; k < spans.count; k++)
        length += snprintf(text + length, sizeof text - length, "%s:%u-%u ",
                           dataset_contig_name(mask, spans.span[k].contig), spans.span[k].start,
                           spans.span[k].end);
    return text;
}

static void assert_mask(const char *text, const char *listed, const char *unusable)
{
    fixture_t f = {};
    const dataset_t *mask = fixture_read(&f, text);
    assert_int_equal(dataset_get_kind(mask), DATASET_MASK);
    assert_string_equal(format_spans(mask, dataset_get_called(mask)), listed);
    assert_string_equal(format_spans(mask, dataset_get_rejected(mask)), unusable);
    fixture_free(&f);
}

TEST(coordinates_are_found_after_leading_columns)
{
    const char *const spellings[] = {
        ",chrom,start,end\n0,1,10,20\n1,1,30,45\n",
        ",0,1,2\n0,1,10,20\n1,1,30,45\n",
        "0,1,2\n1,10,20\n1,30,45\n",
        "0,1,10,20\n1,1,30,45\n",
        "```csv\nchrom,start,end\n-,bp,bp\n1,10,20\n1,30,45\nTotal,40,65\n```\n",
        "\"chrom\" \"start\" \"end\"\n\"1\" 1 10 20\n\"2\" 1 30 45\n",
        "\"V1\" \"V2\" \"V3\"\n\"1\" 1 10 20\n\"2\" 1 30 45\n",
        "V1\tV2\tV3\n1\t10\t20\n1\t30\t45\n",
        "#bin\tchrom\tchromStart\tchromEnd\tix\n585\t1\t10\t20\t1\n585\t1\t30\t45\t2\n",
        "585\t1\t10\t20\n585\t1\t30\t45\n",
        "Gene name;End (bp);Start (bp);Chromosome\nab c;20;10;1\nd;45;30;1\n",
        "# contig start and end of each region\n1\t10\t20\n1\t30\t45\n",
        "1\t10\t20\t0\n1\t30\t45\t7\n",
        "1\t10\t20\tx\t0\t+\n1\t30\t45\ty\t0\t-\n",
        "1\t10\t15\t1\n1\t15\t20\t2\n1\t30\t40\t3\n1\t40\t45\t4\n",
        ("##gff-version 3\n1\tRefSeq\tregion\t1\t900\t.\t+\t.\tID=1\n"
         "1\tRepeat Masker\trepeat\t11\t20\t1.5\t+\t.\tID=a;b\n1\t.\trepeat\t31\t45\t.\t.\t.\t.\n"
         "##FASTA\n>1\nACGT\n"),
        "@HD\tVN:1.6\n@SQ\tSN:1\tLN:900\n1\t11\t20\t+\ta\n1\t31\t45\t+\tb\n",
    };
    for (size_t k = 0; k < COUNT_OF(spellings); k++)
        assert_mask(spellings[k], "1:10-20 1:30-45 ", "");
    assert_mask("585\t463\t13\t6\t17\tc\t10\t20\n585\t90\t214\t3\t0\tc\t30\t45\n",
                "c:10-20 c:30-45 ", "");
    assert_mask(
        ("   SW  perc perc perc  query  position in query\nscore div. del. ins. sequence "
         "begin end\n\n  463 1.3 0.6 1.7 c 11 20 (5) + a\n  90 21.4 3.0 0.0 c 31 45 (5) C b\n"),
        "c:10-20 c:30-45 ", "");
    assert_unreadable("animal,year,reads\n1,2001,5000\n2,2002,6000\n", "is not a mask");
    assert_unreadable("chr1;1.000;25.000\n", "decimals or thousands");
}

TEST(labels_select_the_usable_bases)
{
    const char *const tracks[] = {
        "c 0 2 REF_N\nc 2 5 CALLABLE\nc 5 6 LOW_COVERAGE\nc 6 8 CALLABLE\n",
        "c 6 8 a PASS\nc 0 2 b other\nc 2 5 c Pass\nc 5 6 d fail\n",
        "c\t0\t2\t0\nc\t2\t4\t25\nc\t4\t5\t31\nc\t5\t6\t0\nc\t6\t8\t22\n",
        "chrom,start,end,ok\nc,0,2,0\nc,2,5,1\nc,5,6,0\nc,6,8,1\n",
        ">c 35 0.500\n00\n333\n233\n",
        ">c\nNZPPPLPP\n",
        ">c\n00111011\n",
        ">c\nNNACGtGA\n",
    };
    for (size_t k = 0; k < COUNT_OF(tracks); k++)
        assert_mask(tracks[k], "c:2-5 c:6-8 ", "c:0-2 c:5-6 ");
    assert_mask("c 0 2 NO_COVERAGE\nc 5 6 LOW_COVERAGE\n", "", "c:0-2 c:5-6 ");
}

TEST(labels_that_need_a_threshold_are_rejected)
{
    assert_unreadable("c 0 2 0:1\nc 2 5 10:100\nc 5 6 0:1\nc 6 8 10:100\n", "column 4");
    assert_unreadable("c 0 2 0\nc 2 50 30\nc 50 56 2\nc 56 90 30\n", "awk '$4 >= 11'");
    assert_unreadable("c 0 2 0.25\nc 2 50 1\nc 50 56 0.5\nc 56 90 1\n", "depth or score");
}

/* 400 variants, all in the first 100 bases of each 200. */
static void add_clustered_genotypes(fixture_t *f, kstring_t *mask)
{
    kstring_t text = {};
    kputs("##fileformat=VCFv4.2\n##contig=<ID=1,length=8000>\n"
          "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a\n",
          &text);
    for (unsigned start = 0; start < 8000; start += 200) {
        ksprintf(mask, "1\t%u\t%u\n", start, start + 100);
        for (unsigned offset = 5; offset < 100; offset += 10)
            ksprintf(&text, "1 %u . A G . . . GT 0/1\n", start + offset);
    }
    fixture_add(f, text.s);
    ks_free(&text);
}

TEST(mask_in_the_wrong_role_is_rejected)
{
    fixture_t f = {};
    kstring_t mask = {};
    add_clustered_genotypes(&f, &mask);
    fixture_exclude(&f, mask.s);
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "give it as an include mask");
    f.request.exclude_count = 0;
    fixture_include(&f, mask.s);
    assert_ok(fixture_build(&f), &f.error);
    assert_close(f.cohort.individual[0].called_bp, 4000, 0);
    ks_free(&mask);
    fixture_free(&f);
}

TEST(state_mask_has_the_same_effect_in_both_roles)
{
    static const char states[] = "1 0 300 CALLABLE\n1 300 1000 NO_COVERAGE\n";
    for (size_t is_exclusion = 0; is_exclusion < 2; is_exclusion++) {
        fixture_t f = {};
        (is_exclusion ? fixture_exclude : fixture_include)(&f, states);
        const cohort_t *cohort = fixture_cohort(&f, VCF("a") "1 200 . A G . . . GT 0/1\n");
        assert_close(cohort->individual[0].called_bp, 300, 0);
        fixture_free(&f);
    }
    fixture_t f = {};
    fixture_add(&f, VCF("a") "1 200 . A G . . . GT 0/1\n");
    fixture_include(&f, "1 300 1000 NO_COVERAGE\n");
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "every row as unusable");
    f.request.include_count = 0;
    fixture_exclude(&f, "1 0 300 20\n1 300 400 0\n1 400 1000 20\n");
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "column 4");
    fixture_free(&f);
}

TEST(unused_masks_are_counted)
{
    fixture_t f = {};
    const dataset_t *masks[] = {fixture_read(&f, "1 0 500\n1 2000 3000\n"),
                                fixture_read(&f, "2 0 5\n"), fixture_read(&f, "3 0 5\n")};
    fixture_add(&f, VCF("a") "1 200 . A G . . . GT 0/1\n");
    f.request.include_mask = masks;
    f.request.genotypes = f.genotypes;
    f.request.include_count = COUNT_OF(masks);
    assert_ok(cohort_build(&f.cohort, &f.request, &f.findings, &f.error), &f.error);
    const finding_t *finding = findings_find(&f.findings, "mask_unused");
    assert_true(finding != nullptr && strncmp(finding->message, "2 mask(s)", 9) == 0);
    assert_finding(f, "mask_past_contig_end");
    fixture_free(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(coordinates_are_found_after_leading_columns),
        cmocka_unit_test(labels_select_the_usable_bases),
        cmocka_unit_test(labels_that_need_a_threshold_are_rejected),
        cmocka_unit_test(mask_in_the_wrong_role_is_rejected),
        cmocka_unit_test(state_mask_has_the_same_effect_in_both_roles),
        cmocka_unit_test(unused_masks_are_counted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
