/* Blocks, the tally, its likelihood and the rare classes, on unlinked sites of known spectrum. */
#include "base/rng.h"
#include "likelihood/rare_variants.h"
#include "support/check.h"
#include "support/history.h"
#include "support/matrix_cohort.h"

static constexpr int HAPLOTYPES = 12;
static constexpr int SITES = 60000;
static constexpr int SPACING_BP = 300;

typedef struct {
    double missing;            /* the fraction of calls */
    size_t min_count;          /* rarer sites are filtered out */
    double excess_singletons;  /* as a fraction of the true ones */
    double repeat_probability; /* that a site is heterozygous in everyone */
} artifacts_t;

static struct {
    cohort_t cohort;
    grid_t grid;
    blocks_t blocks;
    spectrum_t spectrum;
    arena_t arena;
} fixture;

static double compute_harmonic_sum(void)
{
    double sum = 0;
    for (int count = 1; count < HAPLOTYPES; count++)
        sum += 1.0 / count;
    return sum;
}

static void draw_site(rng_t *rng, artifacts_t artifacts, uint8_t *column)
{
    double weight[HAPLOTYPES] = {0, artifacts.excess_singletons};
    for (size_t count = 1; count < HAPLOTYPES; count++)
        weight[count] += 1 / (double)count;
    size_t left = rng_choose(rng, weight, HAPLOTYPES);
    if (min_size(left, HAPLOTYPES - left) < artifacts.min_count)
        left = 0;
    for (size_t h = 0; h < HAPLOTYPES; h++) {
        bool derived = rng_below(rng, HAPLOTYPES - h) < left;
        left -= derived;
        column[h * SITES] = derived;
    }
    bool is_repeat =
        artifacts.repeat_probability > 0 && rng_uniform(rng) < artifacts.repeat_probability;
    for (size_t h = 0; h < HAPLOTYPES && is_repeat; h++)
        column[h * SITES] = h % 2;
    for (size_t h = 0; h < HAPLOTYPES; h += 2)
        if (rng_uniform(rng) < artifacts.missing)
            column[h * SITES] = column[(h + 1) * SITES] = 2;
}

/* The grid is such that x = 0 is the truth. */
static const spectrum_t *build_spectrum(artifacts_t artifacts)
{
    static uint8_t matrix[HAPLOTYPES * SITES];
    static uint32_t position[SITES];
    uint32_t haplotype[HAPLOTYPES];
    rng_t rng = rng_stream(3, 0);
    for (uint32_t site = 0; site < SITES; site++) {
        position[site] = site * SPACING_BP + 1 + (uint32_t)rng_below(&rng, SPACING_BP);
        draw_site(&rng, artifacts, matrix + site);
    }
    for (uint32_t h = 0; h < HAPLOTYPES; h++)
        haplotype[h] = h;
    error_info_t error;
    sfs_counts_t sfs;
    grid_init(&fixture.grid,
              (1 - artifacts.repeat_probability) /
                  ((compute_harmonic_sum() + artifacts.excess_singletons) * SPACING_BP),
              1e-8, 1e-3, BASE_EPOCHS);
    assert_ok(cohort_from_matrix(&fixture.cohort, HAPLOTYPES, SITES, matrix, position,
                                 SITES * SPACING_BP, &error),
              &error);
    assert_ok(blocks_init(&fixture.blocks, &fixture.cohort, fixture.grid.unit_bp, &error), &error);
    assert_ok(sfs_counts_init(&sfs, &fixture.cohort, &fixture.blocks, haplotype, HAPLOTYPES,
                              fixture.grid.unit_bp, 2, &fixture.arena, &error),
              &error);
    assert_ok(
        spectrum_init(&fixture.spectrum, &sfs, &fixture.grid, &BASE_LAYOUT, &fixture.arena, &error),
        &error);
    spectrum_use(&fixture.spectrum, find_first_unfiltered_class(&fixture.spectrum));
    return &fixture.spectrum;
}

static int release_fixture(__attribute__((unused)) void **state)
{
    cohort_free(&fixture.cohort);
    blocks_free(&fixture.blocks);
    arena_free(&fixture.arena);
    return 0;
}

static void check_against_a_constant_size(const spectrum_t *spectrum)
{
    checks_t checks;
    spectrum_check(spectrum, (double[BASE_EPOCHS]){}, &checks);
    const check_t *check = &checks.spectrum;
    assert_int_equal(check->class_count, checks.haplotypes / 2);
    for (size_t c = checks.first_used; c < check->class_count; c++)
        assert_close(check->observed[c], check->expected[c], 4 * sqrt(check->expected[c]));
}

TEST(blocks_tile_the_genome)
{
    build_spectrum((artifacts_t){});
    uint32_t reached = 0;
    for (size_t p = 0; p < fixture.blocks.first_interval[fixture.blocks.count]; p++) {
        assert_int_equal(fixture.blocks.interval[p].start, reached);
        reached = fixture.blocks.interval[p].end;
    }
    assert_int_equal(reached, SITES * SPACING_BP);
    assert_in_range(fixture.blocks.count, 40, 100);
}

TEST(clean_counts_match_the_expected_without_corrections)
{
    const spectrum_t *spectrum = build_spectrum((artifacts_t){});
    check_against_a_constant_size(spectrum);
    assert_int_equal(spectrum->first_used, 0);
    assert_false(spectrum->sfs.excludes_repeats);
}

TEST(sites_with_missing_calls_are_projected_without_bias)
{
    const spectrum_t *spectrum = build_spectrum((artifacts_t){.missing = 0.15});
    assert_int_equal(spectrum->sfs.haplotypes, 8);
    check_against_a_constant_size(spectrum);
}

TEST(the_slope_gives_the_gradient_of_the_likelihood)
{
    const spectrum_t *spectrum = build_spectrum((artifacts_t){});
    double x[BASE_EPOCHS];
    for (size_t k = 0; k < BASE_EPOCHS; k++)
        x[k] = sin(0.3 * (double)k);
    likelihood_term_t term = spectrum_make_term(spectrum);
    double residual[CLASSES], moved[CLASSES], slope[CLASSES][PARAMETERS],
        unused[CLASSES][PARAMETERS];
    size_t row_count = term.evaluate(term.state, x, residual, (double *)slope);
    for (size_t k = 10; k < BASE_EPOCHS; k += 9) {
        x[k] += 1e-7;
        term.evaluate(term.state, x, moved, (double *)unused);
        x[k] -= 1e-7;
        double gradient = 0, change = 0;
        for (size_t c = 0; c < row_count; c++) {
            gradient += slope[c][k] * residual[c];
            change -= (moved[c] * moved[c] - residual[c] * residual[c]) / 2;
        }
        assert_close(gradient, change / 1e-7, 0.01);
    }
}

TEST(a_filter_is_found_and_the_heterozygosity_that_it_took)
{
    const spectrum_t *spectrum = build_spectrum((artifacts_t){.min_count = 2});
    assert_int_equal(spectrum->first_used, 1);
    check_against_a_constant_size(spectrum);

    double parameter[PARAMETERS] = {}, filtered_fraction[STATES], filtered = 0;
    states_t states, unused[PARAMETERS];
    estimate_filtered_fraction(spectrum, parameter, filtered_fraction);
    states_init(&states, unused, &fixture.grid, &BASE_LAYOUT, parameter, nullptr);
    for (size_t a = 0; a < STATES; a++)
        filtered += exp(states.ln_mass[a]) * states.rate[a] * filtered_fraction[a];
    assert_close(filtered, 2.0 / (HAPLOTYPES - 1),
                 0.005); /* the folded singletons' fraction of π */
}

TEST(sites_of_collapsed_repeats_are_excluded)
{
    const spectrum_t *spectrum = build_spectrum((artifacts_t){.repeat_probability = 0.05});
    assert_true(spectrum->sfs.excludes_repeats);
    check_against_a_constant_size(spectrum);
}

TEST(false_calls_add_expected_singletons)
{
    spectrum_t spectrum = *build_spectrum((artifacts_t){.excess_singletons = 0.6});
    spectrum.observation.false_heterozygote_rate = 0.6 * 2 / HAPLOTYPES / fixture.grid.unit_bp;
    check_against_a_constant_size(&spectrum);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(blocks_tile_the_genome, release_fixture),
        cmocka_unit_test_teardown(clean_counts_match_the_expected_without_corrections,
                                  release_fixture),
        cmocka_unit_test_teardown(sites_with_missing_calls_are_projected_without_bias,
                                  release_fixture),
        cmocka_unit_test_teardown(the_slope_gives_the_gradient_of_the_likelihood, release_fixture),
        cmocka_unit_test_teardown(a_filter_is_found_and_the_heterozygosity_that_it_took,
                                  release_fixture),
        cmocka_unit_test_teardown(sites_of_collapsed_repeats_are_excluded, release_fixture),
        cmocka_unit_test_teardown(false_calls_add_expected_singletons, release_fixture),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
