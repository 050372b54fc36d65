/* PLINK's and SHAPEIT's formats, which span several files. */
#include "formats/fileset.h"
#include "support/fixture.h"

/* Three samples at two SNPs, between an unplaced variant and an indel. */
static const char BIM[] = "0 u 0 0 A C\n1 rs1 0 100 G A\n1 rs2 0 250 T C\n1 rs3 0 300 AT A\n";
static const char MAP[] = "0 u 0 0\n1 rs1 0 100\n1 rs2 0 250\n1 rs3 0 300\n";
static const char FAM[] = "f a 0 0 1 -9\nf b 0 0 2 -9\ng c a b 0 1\n";
static const char BED[] = "\x6c\x1b\x01\x3f\x0b\x36\x2a";

static status_t join_and_build(fixture_t *f, fileset_t *fileset, size_t map_count)
{
    size_t count = f->dataset_count - map_count;
    const dataset_t *const *all = (const dataset_t *const *)f->dataset;
    TRY(fileset_join(fileset, all, count, all + count, map_count, &f->error));
    f->request.genotypes = fileset->genotypes;
    f->request.genotype_count = fileset->genotype_count;
    return cohort_build(&f->cohort, &f->request, &f->findings, &f->error);
}

/* `files` ends with nullptr. */
static void assert_fileset(const char *const *files, size_t map_count, const char *sites,
                           const char *last_name, bool is_phased)
{
    fixture_t f = {};
    fileset_t fileset = {};
    for (; *files != nullptr; files++)
        fixture_read(&f, *files);
    assert_ok(join_and_build(&f, &fileset, map_count), &f.error);
    assert_string_equal(fixture_sites(&f), sites);
    assert_string_equal(f.cohort.individual[f.cohort.individual_count - 1].name, last_name);
    assert_int_equal(f.cohort.individual[1].phased, is_phased);
    fixture_free(&f);
    fileset_free(&fileset);
}

#define FILES(...) ((const char *const[]){__VA_ARGS__, nullptr})

TEST(bed_is_decoded_in_both_orientations)
{
    const char *sites = "100:000111 250:01..00";
    assert_fileset(FILES(FAM, BED, BIM), 0, sites, "c", false);
    assert_fileset(FILES(BED, BIM, "f a 0 0 1 -9\nf b 0 0 2 -9\ng a 0 0 0 1\n"), 0, sites, "g_a",
                   false);
    fixture_t f = {};
    fileset_t fileset = {};
    assert_ok(read_bytes(&f.dataset[f.dataset_count++], "\x6c\x1b\x00\xaf\x9b\xb3", 6, &f.error),
              &f.error);
    fixture_read(&f, BIM);
    fixture_read(&f, FAM);
    assert_ok(join_and_build(&f, &fileset, 0), &f.error);
    assert_string_equal(fixture_sites(&f), sites);
    assert_finding(f, "indels_left_out");
    fixture_free(&f);
    fileset_free(&fileset);
}

TEST(ped_is_joined_with_its_map)
{
    const char *sites = "100:110100 250:01..00";
    const char *ped = "f a 0 0 1 -9 A A A A T C A AT\nf b 0 0 2 -9 A C A G 0 0 A A\n"
                      "g c a b 0 1\tA A\tG G\tC C\tA A\n";
    assert_fileset(FILES(MAP, ped), 0, sites, "c", false);
    assert_fileset(FILES(ped, "0 u 0 0\n1 x 0.1 100\n1 y 0.2 250\n1 z 0.3 300\n"), 1, sites, "c",
                   false);
    assert_fileset(FILES("1 rs1 100\n1 rs2 250\n",
                         "f a 0 0 1 -9 AA TC\nf b 0 0 2 -9 AG 00\ng c a b 0 1 GG CC\n"),
                   0, sites, "c", false);
    assert_unreadable("f a 0 0 1 -9 A A C C\nf b 0 0 1 -9 A A\n", "line 2: sample 'b' has fewer");
    assert_unreadable("f a 0 0 1 -9 A A C\n", "two for each variant");
}

TEST(tped_and_haps_take_names_from_a_sample_list)
{
    const char *tped = "1 rs1 0 100 A A A G G G\n1 rs2 0 250 C T 0 0 C C\n1 x 0 300 A A A AT A A\n";
    const char *haps = "1 rs1 100 A G 0 0 0 1 1 1\n1 rs2 250 C T 0 1 ? ? 0 0\n"
                       "1 x 300 A AT 0 0 0 1 0 0\n";
    const char *sites = "100:000111 250:01..00";
    assert_fileset(FILES(tped), 0, sites, "s2", false);
    assert_fileset(FILES(tped, FAM), 0, sites, "c", false);
    assert_fileset(FILES("1 7 0 100 1 1 1 2 2 2\n1 8 0 250 1 2 0 0 1 1\n"), 0, sites, "s2", false);
    assert_fileset(FILES(haps, "ID_1 ID_2 missing\n0 0 0\na a 0\nb b 0\nc c 0\n"), 0, sites, "c",
                   true);
    assert_fileset(FILES("1:100_A_G . 100 A G 0 0 0* 1* 1 1\n1:250_C_T . 250 C T 0 1 ? ? 0 0\n"), 0,
                   sites, "s2", false);
    assert_unreadable("1 a 100 A G 0 0 0 1\n1 b 200 A G 0 0 1\n", "line 2: allele 4 is missing");
    assert_unreadable("1 a 0 100 A A A G\n1 b 0 200 A A A G G\n", "allele 5 is in excess");
}

static void assert_join_rejected(const char *const *files, const char *message)
{
    fixture_t f = {};
    fileset_t fileset = {};
    for (; *files != nullptr; files++)
        fixture_read(&f, *files);
    assert_refused(join_and_build(&f, &fileset, 0), ERR_INPUT, &f.error, message);
    fixture_free(&f);
    fileset_free(&fileset);
}

TEST(incomplete_or_mismatched_set_is_rejected)
{
    assert_join_rejected(FILES(BED), "needs its .bim and .fam");
    assert_join_rejected(FILES(BED, FAM, "1 rs1 0 100 G A\n"), "matching number");
    assert_join_rejected(FILES(BIM), "needs its .bed and .fam");
    assert_join_rejected(FILES("f a 0 0 1 -9 A A C T\n"), "needs its .map");
    assert_join_rejected(FILES("1 rs1 0 100 A A A G\n", FAM), "matching number");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bed_is_decoded_in_both_orientations),
        cmocka_unit_test(ped_is_joined_with_its_map),
        cmocka_unit_test(tped_and_haps_take_names_from_a_sample_list),
        cmocka_unit_test(incomplete_or_mismatched_set_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
