/* Calibration and the Gaussian-process posterior, on likelihoods with a closed form. */
#include "demography/calibrate.h"
#include "demography/gp.h"
#include "support/check.h"
#include "support/history.h"

static constexpr int SEEN = 30;        /* the epoch that the data speak of */
static constexpr double RIPPLE = 0.09; /* its variance in one epoch */

static expansion_t expansion;
static gaussian_likelihood_t summary;

/* One observation `value` of row · parameters, of precision `information`, whose score has `kappa`
 * times the variance that this claims. */
static void observe_row(const double row[PARAMETERS], double value, double information,
                        double kappa)
{
    expansion = (expansion_t){.parameter = {[SEEN] = 0.2}, .block_count = 400};
    for (size_t j = 0; j < PARAMETERS; j++) {
        expansion.gradient[j] = information * (value - 0.2 * row[SEEN]) * row[j];
        for (size_t k = 0; k < PARAMETERS; k++) {
            expansion.information[j * PARAMETERS + k] = information * row[j] * row[k];
            expansion.score_covariance[j * PARAMETERS + k] =
                kappa * expansion.information[j * PARAMETERS + k];
        }
    }
    grid_t grid;
    grid_init(&grid, 1e-3, 1e-8, 1e-3, BASE_EPOCHS);
    parameter_layout_t layout = parameter_layout_make(BASE_EPOCHS, 0.5);
    error_info_t error;
    assert_ok(calibrate(&summary, &expansion, &grid, &layout, &error), &error);
    assert_int_equal(summary.rank, 1);
}

/* The same, of x[SEEN] + coupling ln ρ. */
static void observe(double value, double information, double kappa, double coupling)
{
    observe_row((double[PARAMETERS]){[SEEN] = 1, [LN_RHO] = coupling}, value, information, kappa);
}

/* The same, of a bell-shaped mean over the epochs about SEEN. Returns the weight of that one. */
static double observe_mean(double value, double information)
{
    const double sd = 3, peak = 1 / (sd * sqrt(2 * M_PI));
    double row[PARAMETERS] = {};
    for (int k = 0; k < BASE_EPOCHS; k++)
        row[k] = peak * exp(-pow((k - SEEN) / sd, 2) / 2);
    observe_row(row, value, information, 1);
    return peak;
}

TEST(the_variance_is_the_sandwich_and_the_estimate_stays)
{
    observe(0.7, 400, 4, 0);
    assert_close(1 / pow(summary.basis[SEEN], 2), 4.0 / 400 + RIPPLE, 1e-10);
    assert_close(summary.target[0] / summary.basis[SEEN], 0.7, 1e-10);
}

TEST(an_unknown_recombination_rate_adds_its_prior_variance)
{
    observe(0.7, 400, 1, 0.3);
    assert_close(1 / pow(summary.basis[SEEN], 2), 1.0 / 400 + 0.3 * 0.3 + RIPPLE, 1e-10);
    assert_close(summary.target[0] / summary.basis[SEEN], 0.7 - 0.3 * 0.5, 1e-10);
}

TEST(a_ripple_hardly_widens_a_mean_over_several_epochs)
{
    double peak = observe_mean(0.7, 400);
    assert_close(pow(peak / summary.basis[SEEN], 2), 1.0 / 400, 0.02 / 400);
}

TEST(doubt_puts_the_last_point_one_standard_error_away)
{
    observe(3.2, 400, 1, 0);
    inflate_covariance(&summary);
    assert_close(1 / fabs(summary.basis[SEEN]), 3, 1e-9);
    assert_close(summary.target[0] / summary.basis[SEEN], 3.2, 1e-9);
}

TEST(each_component_conditions_as_a_bivariate_normal_does)
{
    static gp_posterior_t posterior;
    static double prior[BASE_EPOCHS][BASE_EPOCHS];
    const double noise = 1.0 / 25 + RIPPLE;
    observe(0.7, 25, 1, 0);
    for (gp_kernel_t kernel = GP_MATERN; kernel <= GP_RBF; kernel++) {
        error_info_t error;
        assert_ok(gp_compute_posterior(&posterior, &summary, kernel, &error), &error);
        for (size_t c = 0; c < GP_COMPONENTS; c++) {
            gp_fill_component_covariance(&summary.grid, kernel, c, (double *)prior);
            double variance = prior[SEEN][SEEN] + noise, shared = prior[SEEN][35];
            double evidence = exp(-0.7 * 0.7 / (2 * variance)) / sqrt(variance / noise);
            assert_close(posterior.mean[c][35], 0.7 * shared / variance, 1e-10);
            assert_close(pow(posterior.sd[c][35], 2), prior[35][35] - shared * shared / variance,
                         1e-10);
            assert_close(posterior.weight[c], evidence / GP_COMPONENTS / exp(posterior.ln_evidence),
                         1e-10);
        }
    }
}

TEST(the_informative_range_surrounds_what_was_seen)
{
    observe_mean(0.7, 400);
    double from_gen = 0, to_gen = 0, seen_gen = summary.grid.middle[SEEN] * summary.grid.unit_gen;
    compute_informative_range(&summary, &from_gen, &to_gen);
    assert_close(log(seen_gen / from_gen), 0.3, 0.25);
    assert_close(log(to_gen / seen_gen), 0.3, 0.25);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_variance_is_the_sandwich_and_the_estimate_stays),
        cmocka_unit_test(an_unknown_recombination_rate_adds_its_prior_variance),
        cmocka_unit_test(a_ripple_hardly_widens_a_mean_over_several_epochs),
        cmocka_unit_test(doubt_puts_the_last_point_one_standard_error_away),
        cmocka_unit_test(each_component_conditions_as_a_bivariate_normal_does),
        cmocka_unit_test(the_informative_range_surrounds_what_was_seen),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
