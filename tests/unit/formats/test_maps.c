/* Genetic maps in each layout and unit, and their agreement with the genotypes. */
#include <stdlib.h>

#include "cohort/map_check.h"
#include "dataset/dataset_internal.h"
#include "dataset/genetic_map.h"
#include "support/fixture.h"

static double find_morgans(const dataset_t *const *maps, size_t map_count, const char *contig,
                           uint32_t position)
{
    genetic_map_t map;
    error_info_t error;
    assert_ok(genetic_map_find(&map, maps, map_count, contig, &error), &error);
    return genetic_map_morgans(&map, position);
}

TEST(layouts_and_units_give_the_same_distances)
{
    const char *const spellings[] = {
        "Chromosome Position(bp) Rate(cM/Mb) Map(cM)\nchr1 1e6 1 0\nchr1 2e6 1 0.5\nchr1 4e6 1 3\n",
        "chr1 1000000 0.5 0\nchr1 2000000 1.25 0.5\nchr1 4000000 0 3\n",
        "pos\tchr\tcM\n4000000\t1\t3\n1000000\t1\t0\n2000000\t1\t0.5\n",
        "position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n1e6 1 0\n2e6 1 0.5\n4e6 1 3\n",
        "pposition rrate gposition\n1e6 1 0\n2e6 1 0.5\n4e6 1 3\n",
        "Linkage map\n;Chr;Position (Mb);Position (cM)\n0;1;1;0\n1;1;2,0;0,5\n2;1;4;3\n",
        "chr pos Morgans\n- bp M\n1 1e6 0\n1 2e6 0.005\n1 4e6 0.03\n",
        "1 . 0 1000000\n1 rs2 0.5 2000000\n1 . 3 4000000\n",
        "1 . 0 1000000\n1 rs2 0.005 2000000\n1 . 0.03 4000000\n",
        "1 a 0 1000000 A G\n1 b 0.5 2000000 A G\n1 c 3 4000000 A G\n",
    };
    for (size_t k = 0; k < COUNT_OF(spellings); k++) {
        fixture_t f = {};
        const dataset_t *map = fixture_read(&f, spellings[k]);
        assert_close(find_morgans(&map, 1, "chr1", 3000000), 0.0175, 1e-12);
        assert_close(find_morgans(&map, 1, "chr1", 5000000), 0.04, 1e-12);
        assert_close(find_morgans(&map, 1, "chr1", 500000), -0.005, 1e-12);
        if (genetic_map_names_contigs(map))
            assert_refused(genetic_map_find(&(genetic_map_t){}, &map, 1, "2", &f.error), ERR_INPUT,
                           &f.error, "'2'");
        fixture_free(&f);
    }
    assert_unreadable("pos chr cM\n100 1 2\n200 1 1\n", "cumulative");
    assert_unreadable("pos chr cM\n200 1 1\n", "two positions");
}

static const dataset_t *read_labelled(fixture_t *f, const char *text, const char *label)
{
    fixture_read(f, text);
    dataset_t *map = f->dataset[f->dataset_count - 1];
    free(map->label);
    map->label = strdup(label);
    return map;
}

TEST(maps_without_contigs_are_matched_by_file_name)
{
    fixture_t f = {};
    const dataset_t *maps[] = {
        read_labelled(&f, "position cM\n1 0\n1000000 1\n", "chr2/map.v2.1.chr12.txt"),
        read_labelled(&f, "position cM\n1 0\n1000000 2\n", "map.v2.1.chr1.txt"),
        read_labelled(&f, "position cM\n1 0\n1000000 3\n", "map.v2.1.scaffold_7.txt"),
    };
    assert_close(find_morgans(maps, 3, "12", 1000000), 0.01, 1e-12);
    assert_close(find_morgans(maps, 3, "chr1", 1000000), 0.02, 1e-12);
    assert_close(find_morgans(maps, 3, "scaffold_7", 1000000), 0.03, 1e-12);
    assert_refused(genetic_map_find(&(genetic_map_t){}, maps, 3, "2", &f.error), ERR_INPUT,
                   &f.error, "file name");
    fixture_free(&f);
}

TEST(map_that_disagrees_with_the_cohort_is_rejected)
{
    static const char *const cases[][2] = {
        {"chr pos cM\n1 1 0\n1 1000000 0.01\n", "0.01 cM/Mb"},
        {"chr pos cM\n1 1 0\n1 100000 100\n", "1e+03 cM/Mb"},
        {"chr pos cM\n7 1 0\n7 1000000 1\n", "no contig '1'"},
        {"pos cM\n1 0\n1000000 1\n", "cannot be the map of all 2"},
        {"1 a 0 100\n1 b 0 200\n", "all 0"},
        {"1\t0\t100\n", "not a genetic map"},
    };
    cohort_t cohort = {.contig_count = 2,
                       .contig = (contig_t[]){{"1", .end = 1000000}, {"2", .end = 600000}}};
    for (size_t k = 0; k < COUNT_OF(cases); k++) {
        fixture_t f = {};
        const dataset_t *map = fixture_read(&f, cases[k][0]);
        assert_refused(cohort_check_maps(&cohort, &map, 1, &f.error), ERR_INPUT, &f.error,
                       cases[k][1]);
        fixture_free(&f);
    }
    fixture_t f = {};
    const dataset_t *map = fixture_read(&f, "pos cM\n1 0\n1000000 1\n");
    cohort.contig[1].end = 990000;
    assert_ok(cohort_check_maps(&cohort, &map, 1, &f.error), &f.error);
    fixture_free(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layouts_and_units_give_the_same_distances),
        cmocka_unit_test(maps_without_contigs_are_matched_by_file_name),
        cmocka_unit_test(map_that_disagrees_with_the_cohort_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
