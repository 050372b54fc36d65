#include "demography/priors/changes.h"
#include "demography/priors/convexity.h"
#include "support/check.h"
#include "synthetic.h"

static constexpr int FIRST_SEEN = 12;
static constexpr int LAST_SEEN = 56;

static gaussian_likelihood_t make_bottleneck(double depth, double noise, uint64_t seed)
{
    double truth[BASE_EPOCHS];
    synthetic_bottleneck(depth, truth);
    return synthetic_summary(truth, 20, noise, seed);
}

TEST(gp_band_equals_the_mixture_quantiles)
{
    gaussian_likelihood_t summary = make_bottleneck(-1, 0.1, 1);
    posterior_t *posterior = synthetic_infer(&summary, (posterior_request_t){.form = "gp"});
    gp_posterior_t gp;
    error_info_t error;
    assert_ok(gp_compute_posterior(&gp, &summary, GP_MATERN, &error), &error);
    assert_close(posterior->ln_evidence, gp.ln_evidence, 1e-9);
    assert_null(posterior->sampling);
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        const double at[] = {posterior->lower[k], posterior->median[k], posterior->upper[k]};
        for (size_t i = 0; i < 3; i++) {
            double below = 0;
            for (size_t c = 0; c < GP_COMPONENTS; c++)
                below += gp.weight[c] *
                         stats_normal_cdf((at[i] - gp.mean[c][k]) / hypot(gp.sd[c][k], 0.02));
            assert_close(below, 0.025 + 0.475 * (double)i, 1e-3);
        }
    }
    posterior_free(posterior);
}

TEST(every_form_draws_from_its_band_and_repeats_with_its_seed)
{
    gaussian_likelihood_t summary = make_bottleneck(-1, 0.1, 2);
    for (size_t i = 0; FORM_NAMES[i] != nullptr; i++) {
        posterior_request_t request = {.form = FORM_NAMES[i], .seed = 7};
        posterior_t *posterior = synthetic_infer(&summary, request);
        posterior_t *again = synthetic_infer(&summary, request);
        assert_string_equal(posterior->form, FORM_NAMES[i]);
        assert_memory_equal(posterior->draw, again->draw, sizeof again->draw);
        double inside = 0;
        for (size_t d = 0; d < POSTERIOR_DRAWS; d++) {
            for (size_t k = 0; k < BASE_EPOCHS; k++)
                inside += posterior->lower[k] < posterior->draw[d][k] &&
                          posterior->draw[d][k] < posterior->upper[k];
        }
        assert_close(inside / (POSTERIOR_DRAWS * BASE_EPOCHS), 0.95, 0.015);
        posterior_free(posterior);
        posterior_free(again);
    }
}

static double compute_rms_error(const posterior_t *posterior, const double truth[BASE_EPOCHS])
{
    double sum = 0;
    for (size_t k = FIRST_SEEN; k < LAST_SEEN; k++)
        sum += pow(posterior->median[k] - truth[k], 2);
    return sqrt(sum / (LAST_SEEN - FIRST_SEEN));
}

static void assert_change(const posterior_t *posterior, const change_t *change, double t_gen,
                          double size)
{
    assert_true(change->probability > 0.9);
    assert_close(log(posterior->grid.edge[change->median] * posterior->grid.unit_gen / t_gen), 0,
                 0.16);
    assert_close(change->size.median, size, 0.15);
}

TEST(bottleneck_is_detected_with_lower_error_than_gp)
{
    double truth[BASE_EPOCHS];
    synthetic_bottleneck(-1.6, truth);
    gaussian_likelihood_t summary = make_bottleneck(-1.6, 0.03, 3);
    posterior_t *smooth = synthetic_infer(&summary, (posterior_request_t){.form = "gp"});
    posterior_t *posterior = synthetic_infer(&summary, (posterior_request_t){});
    assert_true(posterior->change_point_weight > 0.99);
    assert_true(compute_rms_error(posterior, truth) < compute_rms_error(smooth, truth) / 2);
    changes_t changes;
    changes_find(&changes, posterior);
    assert_int_equal(changes.count, 2);
    assert_change(posterior, &changes.likely[0], 1000, 1.6);
    assert_change(posterior, &changes.likely[1], 4000, -1.6);
    posterior_free(smooth);
    posterior_free(posterior);
}

TEST(a_constant_size_has_no_change)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        gaussian_likelihood_t summary = make_bottleneck(0, 0.1, seed);
        posterior_t *posterior = synthetic_infer(&summary, (posterior_request_t){.seed = seed});
        changes_t changes;
        changes_find(&changes, posterior);
        assert_int_equal(changes.count, 0);
        posterior_free(posterior);
    }
}

/* A curve that alternates by ±a about the centre has cosh(a) times its mean rate. */
/* The correction's effect on the target, if each row observes one epoch. */
static gaussian_likelihood_t correct_identity(double even_shift, double odd_shift)
{
    gaussian_likelihood_t summary = {.grid = make_bottleneck(-1, 0.1, 1).grid, .rank = BASE_EPOCHS};
    double curve[1][MAX_EPOCHS];
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        summary.basis[k * BASE_EPOCHS + k] = 1;
        curve[0][k] = k % 2 ? odd_shift : even_shift;
    }
    convexity_correct(&summary, curve, 1);
    return summary;
}

TEST(convexity_correction_is_the_jensen_gap_and_ignores_an_ancient_shift)
{
    gaussian_likelihood_t rough = correct_identity(-0.5, 0.5), shifted = correct_identity(3, 3);
    for (size_t k = BASE_EPOCHS / 2; k < BASE_EPOCHS - 8; k++) {
        assert_close(rough.target[k], log(cosh(0.5)), 1e-3);
        assert_close(shifted.target[k], 0, 1e-3);
    }
}

TEST(convexity_correction_makes_recent_epochs_linear_in_the_rate)
{
    gaussian_likelihood_t shifted = correct_identity(-1, -1);
    assert_close(shifted.target[0] + 1, exp(1) - 1, 1e-3); /* the residual, target - x */
}

TEST(size_changes_only_at_given_edges)
{
    gaussian_likelihood_t summary = make_bottleneck(-1, 0.05, 4);
    posterior_request_t request = {
        .form = "piecewise", .edge_count = 2, .edge_gen = (double[]){1000, 4000}};
    posterior_t *posterior = synthetic_infer(&summary, request);
    history_t history = posterior_history(posterior);
    size_t first = history_find_epoch(&history, 1000), second = history_find_epoch(&history, 4000);
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        size_t like = k < first ? 0 : k < second ? first + 1 : BASE_EPOCHS - 1;
        if (k != first && k != second)
            assert_close(posterior->median[k], posterior->median[like], 1e-6);
    }
    assert_close(posterior->median[first + 1] - posterior->median[BASE_EPOCHS - 1], -1, 0.1);
    posterior_free(posterior);

    error_info_t error;
    request.edge_gen = (double[]){1000, 1e7};
    assert_refused(posterior_infer(&posterior, &summary, &request, nullptr, &error), ERR_INPUT,
                   &error, "keep edges below");
    posterior_free(posterior);
}

TEST(unrenewed_ladder_falls_back_to_gp)
{
    gaussian_likelihood_t summary = make_bottleneck(-1.6, 0.03, 5);
    posterior_request_t request = {.sampler.max_rounds = 1};
    posterior_t *posterior,
        *smooth = synthetic_infer(&summary, (posterior_request_t){.form = "gp"});
    findings_t findings = {};
    error_info_t error;
    assert_ok(posterior_infer(&posterior, &summary, &request, &findings, &error), &error);
    assert_false(posterior->sampling->renewed);
    assert_null(posterior->steps);
    assert_string_equal(posterior->form, "gp");
    assert_non_null(findings_find(&findings, "sampler_failed"));
    assert_memory_equal(posterior->upper, smooth->upper, sizeof smooth->upper);
    findings_free(&findings);
    posterior_free(posterior);
    posterior_free(smooth);
}

TEST(uninformative_data_give_a_wide_finite_band)
{
    gaussian_likelihood_t summary = synthetic_summary((double[BASE_EPOCHS]){}, 0, 1, 0);
    for (size_t i = 0; FORM_NAMES[i] != nullptr; i++) {
        posterior_t *posterior =
            synthetic_infer(&summary, (posterior_request_t){.form = FORM_NAMES[i]});
        assert_close(posterior->ln_evidence, 0, 1e-5);
        for (size_t k = 0; k < BASE_EPOCHS; k++)
            assert_in_range(posterior->upper[k] - posterior->lower[k], 3, 30);
        posterior_free(posterior);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gp_band_equals_the_mixture_quantiles),
        cmocka_unit_test(every_form_draws_from_its_band_and_repeats_with_its_seed),
        cmocka_unit_test(bottleneck_is_detected_with_lower_error_than_gp),
        cmocka_unit_test(a_constant_size_has_no_change),
        cmocka_unit_test(convexity_correction_is_the_jensen_gap_and_ignores_an_ancient_shift),
        cmocka_unit_test(convexity_correction_makes_recent_epochs_linear_in_the_rate),
        cmocka_unit_test(size_changes_only_at_given_edges),
        cmocka_unit_test(unrenewed_ladder_falls_back_to_gp),
        cmocka_unit_test(uninformative_data_give_a_wide_finite_band),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
