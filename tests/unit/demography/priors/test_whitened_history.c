#include "base/dense.h"
#include "demography/priors/whitened_history.h"
#include "support/check.h"
#include "synthetic.h"

static whitened_history_t parameters;

/* The objective, with an outside term that is linear in x. */
static double total(const double z[BASE_EPOCHS], const double outside[BASE_EPOCHS],
                    double gradient[BASE_EPOCHS])
{
    double x[BASE_EPOCHS];
    whitened_history_evaluate(&parameters, z, x);
    return whitened_history_compute_objective(&parameters, z, outside, gradient) +
           dense_dot(BASE_EPOCHS, outside, x);
}

static void check_gradient(void)
{
    rng_t rng = rng_stream(1, 0);
    double z[BASE_EPOCHS], outside[BASE_EPOCHS], gradient[BASE_EPOCHS], unused[BASE_EPOCHS];
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        z[k] = parameters.start[k] + 0.2 * rng_normal(&rng);
        outside[k] = rng_normal(&rng);
    }
    total(z, outside, gradient);
    for (size_t i = 0; i < BASE_EPOCHS; i++) {
        z[i] += 1e-5;
        double above = total(z, outside, unused);
        z[i] -= 2e-5;
        assert_close(gradient[i], (above - total(z, outside, unused)) / 2e-5, 1e-4);
        z[i] += 1e-5;
    }
}

TEST(every_form_starts_at_its_optimum_and_has_the_gradient_of_finite_differences)
{
    double truth[BASE_EPOCHS], x[BASE_EPOCHS], gradient[BASE_EPOCHS];
    synthetic_bottleneck(-1, truth);
    gaussian_likelihood_t summary = synthetic_summary(truth, 16, 0.1, 1);
    for (size_t i = 0; FORM_NAMES[i] != nullptr; i++) {
        error_info_t error;
        posterior_t *posterior =
            synthetic_infer(&summary, (posterior_request_t){.form = FORM_NAMES[i]});
        assert_ok(whitened_history_init(&parameters, posterior, &summary, &error), &error);
        assert_int_equal(parameters.knots, strcmp(FORM_NAMES[i], "spline") == 0);
        whitened_history_compute_objective(&parameters, parameters.start, nullptr, gradient);
        whitened_history_evaluate(&parameters, parameters.start, x);
        for (size_t k = 0; k < BASE_EPOCHS; k++) {
            assert_close(gradient[k], 0, 1e-3);
            assert_close(x[k], posterior->mean[k], 1.5 * posterior->sd[k]);
        }
        check_gradient();
        posterior_free(posterior);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            every_form_starts_at_its_optimum_and_has_the_gradient_of_finite_differences),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
