#include "demography/priors/spline.h"
#include "support/check.h"
#include "synthetic.h"

static double jacobian[BASE_EPOCHS][BASE_EPOCHS];

TEST(a_constant_size_is_reproduced_and_a_smooth_one_followed)
{
    grid_t grid = synthetic_summary((double[BASE_EPOCHS]){}, 0, 1, 0).grid;
    for (int wavy = 0; wavy < 2; wavy++) {
        double theta[BASE_EPOCHS], x[BASE_EPOCHS];
        for (size_t k = 0; k < BASE_EPOCHS; k++)
            theta[k] = 0.7 + wavy * sin((double)k / 6);
        spline_curve(&grid, theta, x, (double *)jacobian);
        for (size_t k = 1; k + 2 < BASE_EPOCHS; k++)
            assert_close(x[k], theta[k], wavy ? 0.1 : 1e-10);
    }
}

TEST(any_parameters_give_a_finite_curve_whose_jacobian_matches_finite_differences)
{
    grid_t grid = synthetic_summary((double[BASE_EPOCHS]){}, 0, 1, 0).grid;
    static double unused[BASE_EPOCHS][BASE_EPOCHS];
    rng_t rng = rng_stream(1, 0);
    double theta[BASE_EPOCHS], x[BASE_EPOCHS], moved[BASE_EPOCHS];
    for (size_t k = 0; k < BASE_EPOCHS; k++)
        theta[k] = 1.5 * rng_normal(&rng);
    spline_curve(&grid, theta, x, (double *)jacobian);
    for (size_t j = 0; j < BASE_EPOCHS; j++) {
        theta[j] += 1e-6;
        spline_curve(&grid, theta, moved, (double *)unused);
        theta[j] -= 1e-6;
        for (size_t k = 0; k < BASE_EPOCHS; k++)
            assert_close(jacobian[k][j], (moved[k] - x[k]) / 1e-6, 1e-4);
    }
}

TEST(the_spline_draws_a_bottleneck_as_the_gp_does)
{
    double truth[BASE_EPOCHS];
    synthetic_bottleneck(-1.5, truth);
    gaussian_likelihood_t summary = synthetic_summary(truth, 16, 0.15, 1);
    posterior_t *spline = synthetic_infer(&summary, (posterior_request_t){.form = "spline"});
    posterior_t *gp = synthetic_infer(&summary, (posterior_request_t){.form = "gp"});
    for (size_t k = 12; k < 56; k++)
        assert_close(spline->median[k], gp->median[k], gp->sd[k]);
    assert_close(spline->ln_evidence, gp->ln_evidence, 2);
    posterior_free(spline);
    posterior_free(gp);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_size_is_reproduced_and_a_smooth_one_followed),
        cmocka_unit_test(
            any_parameters_give_a_finite_curve_whose_jacobian_matches_finite_differences),
        cmocka_unit_test(the_spline_draws_a_bottleneck_as_the_gp_does),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
