#include "base/rng.h"
#include "likelihood/linkage.h"
#include "support/check.h"
#include "support/matrix_cohort.h"

static constexpr int MAX_INDIVIDUALS = 140;
static constexpr int SITES = 900;
static constexpr uint32_t WINDOW_BP = 50'000; /* at RATE */
static constexpr double RATE = 1e-8;
static constexpr uint8_t MISSING = 2;

static uint8_t matrix[2 * MAX_INDIVIDUALS][SITES];
static uint32_t position[SITES], haplotype[2 * MAX_INDIVIDUALS];

/* Each haplotype keeps its allele from site to site with probability 0.9. Sites are `spacing_bp`
 * apart, which must put none but the first on the edge of a window. */
static cohort_t simulate_cohort(size_t individual_count, uint32_t spacing_bp, double missing_rate)
{
    rng_t rng = rng_stream(individual_count, 0);
    for (uint32_t h = 0; h < 2 * individual_count; h++) {
        haplotype[h] = h;
        bool allele = false;
        for (uint32_t s = 0; s < SITES; s++) {
            position[s] = 1 + s * spacing_bp;
            allele = s == 0 || rng_uniform(&rng) < 0.1 ? rng_uniform(&rng) < 0.3 : allele;
            matrix[h][s] = rng_uniform(&rng) < missing_rate ? MISSING : allele;
        }
    }
    cohort_t cohort;
    error_info_t error;
    assert_ok(cohort_from_matrix(&cohort, 2 * individual_count, SITES, (uint8_t *)matrix, position,
                                 position[SITES - 1], &error),
              &error);
    return cohort;
}

static linkage_request_t make_request(const cohort_t *cohort)
{
    return (linkage_request_t){.cohort = cohort,
                               .individual_count = cohort->individual_count,
                               .haplotype = haplotype,
                               .map = {.rate = RATE},
                               .isa = isa_get_best(),
                               .threads = 1};
}

static linkage_stats_t compute_stats(const linkage_request_t *request)
{
    linkage_stats_t stats;
    error_info_t error;
    assert_ok(linkage_stats_compute(&stats, request, &error), &error);
    return stats;
}

static double get_dosage(size_t individual, size_t site)
{
    return matrix[2 * individual][site] + matrix[2 * individual + 1][site];
}

static double compute_cross_product(size_t i, size_t j, size_t a, size_t b)
{
    return (get_dosage(i, a) - get_dosage(j, a)) * (get_dosage(i, b) - get_dosage(j, b)) / 2;
}

/* The mean, over disjoint pairs of individuals, of the product of their covariance estimates. */
static double compute_squared_covariance(size_t n, size_t a, size_t b)
{
    double sum = 0, count = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = i + 1; j < n; j++)
            for (size_t k = i + 1; k < n; k++)
                for (size_t l = k + 1; l < n; l++) {
                    if (k == j || l == j)
                        continue;
                    sum += compute_cross_product(i, j, a, b) * compute_cross_product(k, l, a, b);
                    count++;
                }
    return sum / count;
}

static double compute_variance(size_t n, size_t site)
{
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            sum += compute_cross_product(i, j, site, site);
    return 2 * sum / (double)(n * (n - 1));
}

static double compute_reference_bin(size_t n, size_t bin)
{
    double numerator = 0, denominator = 0;
    for (size_t a = 0; a < SITES; a++)
        for (size_t b = a + 1; b < SITES; b++) {
            int lag = (int)((position[b] - 1) / WINDOW_BP - (position[a] - 1) / WINDOW_BP);
            if (lag < LINKAGE_LAG[bin] || lag >= LINKAGE_LAG[bin + 1])
                continue;
            numerator += compute_squared_covariance(n, a, b);
            denominator += compute_variance(n, a) * compute_variance(n, b);
        }
    return numerator / denominator;
}

TEST(statistic_equals_the_u_statistic_over_site_pairs)
{
    uint32_t spacings_bp[] = {20'011, 130'003}; /* the second needs several blocks and segments */
    for (size_t n = 6; n <= 7; n++) {
        cohort_t cohort = simulate_cohort(n, spacings_bp[n - 6], 0);
        linkage_request_t request = make_request(&cohort);
        linkage_stats_t stats = compute_stats(&request);
        assert_int_equal(stats.bin_count, LINKAGE_BINS - 1);
        double reference = compute_reference_bin(n, stats.bin_count);
        for (size_t bin = 0; bin < stats.bin_count; bin += 3)
            assert_close(stats.observed[bin], compute_reference_bin(n, bin) - reference, 1e-5);
        cohort_free(&cohort);
    }
}

TEST(result_is_independent_of_instruction_set_and_thread_count)
{
    size_t counts[] = {17, 48, MAX_INDIVIDUALS};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        cohort_t cohort = simulate_cohort(counts[i], 130'003, i == 1 ? 0.05 : 0);
        linkage_request_t request = make_request(&cohort);
        linkage_stats_t expected = compute_stats(&request);
        request.threads = 3;
        linkage_stats_t actual = compute_stats(&request);
        assert_memory_equal(actual.observed, expected.observed, sizeof actual.observed);
        for (request.isa = ISA_BASELINE; request.isa < isa_get_best(); request.isa++) {
            actual = compute_stats(&request);
            for (size_t bin = 0; bin < expected.bin_count; bin++)
                assert_close(actual.observed[bin], expected.observed[bin], 1e-5);
        }
        cohort_free(&cohort);
    }
}

/* Sites d apart have the correlation 0.9^d in this Markov chain. */
TEST(statistic_is_unbiased_in_groups_and_with_missing_calls)
{
    for (int has_missing = 0; has_missing <= 1; has_missing++) {
        cohort_t cohort = simulate_cohort(MAX_INDIVIDUALS, WINDOW_BP + 1, 0.15 * has_missing);
        linkage_request_t request = make_request(&cohort);
        linkage_stats_t stats = compute_stats(&request);
        assert_close(stats.pair_count, 2.0 * 70 * 69 / 2, 0);
        assert_close(stats.observed[0], pow(0.9, 2 * 2), 0.02);
        assert_close(stats.observed[1], pow(0.9, 2 * 3), 0.02);
        assert_close(stats.observed[10], 0, 0.002);
        cohort_free(&cohort);
    }
}

TEST(few_individuals_or_a_short_contig_give_no_bins)
{
    cohort_t cohort = simulate_cohort(LINKAGE_MIN_INDIVIDUALS, 20'011, 0);
    linkage_request_t request = make_request(&cohort);
    request.map.rate = RATE / 10;
    assert_int_equal(compute_stats(&request).bin_count, 0);
    request.map.rate = RATE;
    request.individual_count--;
    assert_int_equal(compute_stats(&request).bin_count, 0);
    cohort_free(&cohort);
}

static bool report_cancelled(void *)
{
    return true;
}

TEST(cancellation_and_an_excessive_map_length_are_errors)
{
    cohort_t cohort = simulate_cohort(8, 20'011, 0);
    linkage_request_t request = make_request(&cohort);
    linkage_stats_t stats;
    error_info_t error;
    request.monitor = &(monitor_t){.cancelled = report_cancelled};
    assert_int_equal(linkage_stats_compute(&stats, &request, &error), ERR_CANCELLED);
    request.map.rate = 1e-4;
    assert_refused(linkage_stats_compute(&stats, &request, &error), ERR_LIMIT, &error, "Morgans");
    cohort_free(&cohort);
}

typedef struct {
    grid_t grid;
    parameter_layout_t layout;
    linkage_t term;
} model_t;

/* A population of 5,000, with bins at 2 and 15 cM. */
static void init_model(model_t *self, double variation)
{
    grid_init_in_generations(&self->grid, 10'000, 1.9, 0.155);
    self->layout = parameter_layout_make(self->grid.epoch_count, 0);
    self->term = (linkage_t){
        .stats = {.bin_count = 2, .morgans = {0.02, 0.15}, .reference_morgans = INFINITY},
        .variation.mean = variation,
        .filter_inflation = 1,
        .grid = &self->grid,
        .layout = &self->layout,
        .clock = {log(self->grid.unit_gen), 1, {self->grid.epoch_count}},
    };
}

TEST(constant_size_gives_the_formula_of_weir_and_hill)
{
    model_t model;
    init_model(&model, 0);
    double parameter[MAX_PARAMETERS] = {}, actual[LINKAGE_BINS], slope[2 * MAX_PARAMETERS];
    linkage_expect(&model.term, parameter, actual, slope);
    for (size_t bin = 0; bin < 2; bin++) {
        double c = (1 - exp(-2 * model.term.stats.morgans[bin])) / 2;
        double expected = (((1 - c) * (1 - c) + c * c) / (2 * c * (2 - c)) - 1.0 / 3) / 5000;
        assert_close(actual[bin] / expected, 1, 0.01);
    }
}

TEST(slope_matches_finite_differences)
{
    constexpr double STEP = 1e-6;
    model_t model;
    init_model(&model, 0.8);
    size_t count = model.layout.count;
    double parameter[MAX_PARAMETERS], value[LINKAGE_BINS], moved[LINKAGE_BINS];
    double slope[2 * MAX_PARAMETERS], ignored[2 * MAX_PARAMETERS];
    for (size_t k = 0; k < count; k++)
        parameter[k] = sin((double)k / 5);
    linkage_expect(&model.term, parameter, value, slope);
    for (size_t k = 0; k < count; k++) {
        parameter[k] += STEP;
        linkage_expect(&model.term, parameter, moved, ignored);
        parameter[k] -= STEP;
        for (size_t bin = 0; bin < 2; bin++)
            assert_close(slope[bin * count + k], (moved[bin] - value[bin]) / STEP,
                         1e-4 * value[bin]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistic_equals_the_u_statistic_over_site_pairs),
        cmocka_unit_test(result_is_independent_of_instruction_set_and_thread_count),
        cmocka_unit_test(statistic_is_unbiased_in_groups_and_with_missing_calls),
        cmocka_unit_test(few_individuals_or_a_short_contig_give_no_bins),
        cmocka_unit_test(cancellation_and_an_excessive_map_length_are_errors),
        cmocka_unit_test(constant_size_gives_the_formula_of_weir_and_hill),
        cmocka_unit_test(slope_matches_finite_differences),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
