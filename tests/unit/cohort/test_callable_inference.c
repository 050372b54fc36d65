/* What is inferred from the spacing of variants. Sites are a Poisson process here; the end-to-end
 * tests use coalescent data. */
#include <stdio.h>
#include <stdlib.h>

#include "base/rng.h"
#include "support/fixture.h"

static constexpr int LENGTH = 5000000;
static constexpr int SPACING = 500;

/* The calls of two samples at a position, or nullptr for no record. */
typedef const char *calls_t(uint32_t position, rng_t *rng);

static void add_simulated(fixture_t *f, size_t contig_count, uint32_t length, calls_t *calls)
{
    rng_t rng = rng_stream(5, 0);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t c = 0; c < contig_count; c++)
        fprintf(out, "##contig=<ID=c%zu,length=%u>\n", c, length);
    fputs("#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT a b\n", out);
    for (size_t c = 0; c < contig_count; c++)
        for (uint32_t at = 0; (at += 1 + SPACING * rng_exponential(&rng)) <= length;) {
            const char *genotypes = calls(at, &rng);
            if (genotypes != nullptr)
                fprintf(out, "c%zu %u . A C . . . GT %s\n", c, at, genotypes);
        }
    fclose(out);
    text[size - 1] = '\0';
    char *whole;
    assert_true(asprintf(&whole, "##fileformat=VCFv4.2\n%s", text) > 0);
    fixture_add(f, whole);
    free(whole);
    free(text);
}

static const char *everywhere(uint32_t position, rng_t *rng)
{
    (void)position;
    return rng_below(rng, 2) ? "0|1 0|0" : "1|1 1|1";
}

static bool in_middle(uint32_t position)
{
    return position > 2000000 && position <= 3000000;
}

static const char *with_gap(uint32_t position, rng_t *rng)
{
    return in_middle(position) ? nullptr : everywhere(position, rng);
}

static const char *with_homozygous_run(uint32_t position, rng_t *rng)
{
    return in_middle(position) ? "1|1 1|1" : everywhere(position, rng);
}

static const char *excerpt(uint32_t position, rng_t *rng)
{
    return in_middle(position) ? everywhere(position, rng) : nullptr;
}

static const char *merged(uint32_t position, rng_t *rng)
{
    (void)position;
    return rng_below(rng, 2) ? "0/1 ./." : "./. 1/1";
}

static const char *short_loci(uint32_t position, rng_t *rng)
{
    return position % 5000 < 200 ? everywhere(position, rng) : nullptr;
}

static void expect_called(calls_t *calls, double bases, double tolerance, const char *code)
{
    fixture_t f = {};
    add_simulated(&f, 1, LENGTH, calls);
    assert_ok(fixture_build(&f), &f.error);
    assert_close(f.cohort.individual[0].called_bp, bases, tolerance);
    assert_int_equal(f.findings.count, code != nullptr);
    if (code != nullptr)
        assert_finding(f, code);
    fixture_free(&f);
}

TEST(a_gap_is_uncalled_and_a_run_of_homozygosity_is_not)
{
    expect_called(everywhere, LENGTH, 0, nullptr);
    expect_called(with_homozygous_run, LENGTH, 0, nullptr);
    expect_called(with_gap, 4000000, 20 * SPACING, "unmasked_gaps");
    expect_called(excerpt, 1000000, 20 * SPACING, "contig_ends_trimmed");
}

TEST(a_masked_gap_is_not_cut_again)
{
    fixture_t f = {};
    add_simulated(&f, 1, LENGTH, with_gap);
    fixture_exclude(&f, "c0 2000000 3000000\n");
    assert_ok(fixture_build(&f), &f.error);
    assert_close(f.cohort.individual[0].called_bp, 4000000, 0);
    assert_int_equal(f.findings.count, 0);
    fixture_free(&f);
}

static const char *heterozygous_around_gap(uint32_t position, rng_t *rng)
{
    (void)rng;
    return in_middle(position) ? nullptr : "0|1 0|0";
}

TEST(an_include_mask_settles_what_the_variants_cannot)
{
    expect_called(heterozygous_around_gap, 4000000, 20 * SPACING, "unmasked_gaps");
    fixture_t f = {};
    add_simulated(&f, 1, LENGTH, heterozygous_around_gap);
    fixture_include(&f, "c0 0 5000000\n");
    assert_ok(fixture_build(&f), &f.error);
    assert_close(f.cohort.individual[0].called_bp, LENGTH, 0);
    fixture_free(&f);
}

TEST(short_scaffolds_count_even_without_a_variant)
{
    fixture_t f = {};
    add_simulated(&f, 5000, 600, everywhere);
    assert_ok(fixture_build(&f), &f.error);
    assert_close(f.cohort.individual[0].called_bp, 5000 * 600, 0);
    fixture_free(&f);
}

TEST(missing_calls_of_merged_single_samples_are_homozygous)
{
    expect_called(merged, LENGTH, 0, "merged_single_samples");
}

TEST(sparse_markers_are_refused_but_described)
{
    fixture_t f = {};
    add_simulated(&f, 4, LENGTH, short_loci);
    assert_refused(fixture_build(&f), ERR_INPUT, &f.error, "RADseq");
    f.request.describe_only = true;
    assert_ok(fixture_build(&f), &f.error);
    assert_finding(f, "sparse_markers");
    fixture_free(&f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gap_is_uncalled_and_a_run_of_homozygosity_is_not),
        cmocka_unit_test(a_masked_gap_is_not_cut_again),
        cmocka_unit_test(an_include_mask_settles_what_the_variants_cannot),
        cmocka_unit_test(short_scaffolds_count_even_without_a_variant),
        cmocka_unit_test(missing_calls_of_merged_single_samples_are_homozygous),
        cmocka_unit_test(sparse_markers_are_refused_but_described),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
