#include "demography/goodness_of_fit.h"
#include "support/check.h"

/* Ten classes of `count` sites, whose expected counts are alternately e^±deviation of that. */
static goodness_of_fit_t assess_distances(double count, double deviation)
{
    checks_t checks = {.distances.class_count = 10};
    for (size_t c = 0; c < 10; c++) {
        checks.distances.observed[c] = count;
        checks.distances.expected[c] = count * exp(c % 2 == 0 ? deviation : -deviation);
        checks.distances.standard_error[c] = 2 * sqrt(count);
    }
    return assess_goodness_of_fit(&checks, &(observation_t){}, 0);
}

TEST(a_large_significant_deviation_is_poor_and_adds_model_error)
{
    goodness_of_fit_t goodness = assess_distances(1e4, 0.1);
    assert_false(goodness.is_good);
    assert_close(goodness.distances.chi_square, 10 * 25, 1e-9);
    assert_close(goodness.distances.misfit, sqrt(0.01 - 0.0004), 1e-12);
    assert_true(goodness.model_error > goodness.distances.misfit);
}

TEST(a_small_significant_deviation_is_good)
{
    assert_true(assess_distances(1e7, 0.02).is_good);
}

TEST(a_deviation_within_sampling_noise_adds_no_model_error)
{
    goodness_of_fit_t goodness = assess_distances(100, 0.15);
    assert_true(goodness.is_good);
    assert_close(goodness.model_error, 0, 0);
}

TEST(the_covariance_has_the_variance_of_the_model_error)
{
    static gaussian_likelihood_t summary;
    static double covariance[BASE_EPOCHS * BASE_EPOCHS];
    grid_init(&summary.grid, 1e-3, 1e-8, 1e-3, BASE_EPOCHS);
    compute_model_error_covariance(&summary, 0.2, 0, covariance);
    assert_close(covariance[0], 0.04, 0.002);
    double lag = log(summary.grid.middle[6] / summary.grid.middle[0]);
    assert_close(covariance[6], 0.04 * exp(-lag), 0.002);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_significant_deviation_is_poor_and_adds_model_error),
        cmocka_unit_test(a_small_significant_deviation_is_good),
        cmocka_unit_test(a_deviation_within_sampling_noise_adds_no_model_error),
        cmocka_unit_test(the_covariance_has_the_variance_of_the_model_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
