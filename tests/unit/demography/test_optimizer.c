/* The composite likelihood and its optimiser, on a simulated diploid and a term of known form. */
#include "base/dense.h"
#include "demography/fit.h"
#include "demography/optimizer.h"
#include "support/check.h"
#include "support/simulated_pairs.h"

static constexpr int SITE_COUNT = 40000;
static constexpr double MUTATION_RATE = 1e-8;
static constexpr int MAX_BLOCKS = 4096;

/* The term observes x in the first epoch, which pairs hardly inform. */
static constexpr double OBSERVED_X = -0.8;
static constexpr double OBSERVED_SD = 0.01;

static cohort_t cohort;
static grid_t grid;
static parameter_layout_t layout;
static composite_t composite;
static optimizer_t optimizer;
static error_info_t error;

static size_t evaluate_observation(const void *, const double *parameter, double *residual,
                                   double *slope)
{
    memset(slope, 0, layout.count * sizeof *slope);
    slope[0] = 1 / OBSERVED_SD;
    *residual = (OBSERVED_X - parameter[0]) / OBSERVED_SD;
    return 1;
}

static const double *get_zero_residuals(const void *)
{
    static const double zeros[MAX_BLOCKS];
    return zeros;
}

static int create_composite(void **)
{
    cohort = simulate_diploid(SITE_COUNT, 1);
    grid_init(&grid, 1.0 / SIMULATED_UNIT_BP, MUTATION_RATE, 1e-3, BASE_EPOCHS);
    layout = parameter_layout_make(BASE_EPOCHS, log(SIMULATED_RHO));
    composite =
        (composite_t){.setting = {.grid = &grid, .layout = &layout}, .pair_weight = 1, .every = 1};
    blocks_t blocks;
    assert_ok(blocks_init(&blocks, &cohort, grid.unit_bp, &error), &error);
    assert_true(blocks.count <= MAX_BLOCKS);
    assert_ok(pairs_init(&composite.pairs,
                         &(call_settings_t){.cohort = &cohort, .unit_bp = grid.unit_bp}, &blocks,
                         &SIMULATED_PAIR, 1, 1, &error),
              &error);
    blocks_free(&blocks);
    composite_add_term(&composite, (likelihood_term_t){"observation", nullptr, evaluate_observation,
                                                       get_zero_residuals});
    return 0;
}

static int free_composite(void **)
{
    pairs_free(&composite.pairs);
    cohort_free(&cohort);
    return 0;
}

static double compute_ln_likelihood(const double *parameter)
{
    static term_rows_t rows;
    assert_ok(composite_score(&composite, parameter, &error), &error);
    composite_evaluate_terms(&composite, parameter, &rows);
    return composite.pair_weight * composite.pairs.ln_likelihood + rows.ln_likelihood[0];
}

TEST(expansion_gradient_matches_finite_differences)
{
    constexpr double STEP = 0.01;
    double parameter[MAX_PARAMETERS] = {}, direction[MAX_PARAMETERS] = {};
    for (size_t k = 0; k < layout.count; k++) {
        parameter[k] = 0.5 * sin(0.1 * (double)k) - 0.7;
        direction[k] = cos(0.07 * (double)k);
    }
    composite.pair_weight = 0.5;
    compute_ln_likelihood(parameter);
    assert_ok(composite_expand(&composite, &optimizer.expansion, &error), &error);
    double actual = dense_dot(layout.count, optimizer.expansion.gradient, direction);
    dense_add(layout.count, STEP, direction, parameter);
    double above = compute_ln_likelihood(parameter);
    dense_add(layout.count, -2 * STEP, direction, parameter);
    double expected = (above - compute_ln_likelihood(parameter)) / (2 * STEP);
    assert_close(actual, expected, 0.005 * fabs(expected));
}

/* At the true parameters, the expected information equals the observed curvature. */
TEST(simulated_information_matches_observed_curvature)
{
    constexpr double STEP = 0.05;
    static parameter_matrix_t information;
    double parameter[MAX_PARAMETERS], direction[MAX_PARAMETERS] = {}, product[MAX_PARAMETERS];
    memcpy(parameter, layout.prior_mean, sizeof parameter);
    for (size_t k = 0; k < grid.epoch_count; k++)
        direction[k] = 1;
    compute_ln_likelihood(parameter);
    assert_ok(composite_compute_information(&composite, information, &error), &error);
    dense_apply(layout.count, layout.count, information, direction, product);
    double score = dense_dot(layout.count, composite.pairs.gradient, direction);
    dense_add(layout.count, STEP, direction, parameter);
    compute_ln_likelihood(parameter);
    double curvature =
        (score - dense_dot(layout.count, composite.pairs.gradient, direction)) / STEP;
    assert_close(dense_dot(layout.count, product, direction) / curvature, 1, 0.25);
}

static void record_trace(void *context, const trace_point_t *point)
{
    *(trace_point_t *)context = *point;
}

TEST(optimum_satisfies_the_pairs_and_a_listed_term)
{
    trace_point_t last = {};
    monitor_t monitor = {.context = &last, .trace = record_trace};
    optimizer = (optimizer_t){.composite = &composite, .stage = "fit", .monitor = &monitor};
    for (size_t k = 0; k < layout.count; k++)
        optimizer.parameter[k] = 0.7;
    bool converged = false;
    assert_ok(optimizer_maximize_elbo(&optimizer, 0.1, &converged, &error), &error);
    assert_true(converged);
    assert_close(optimizer.parameter[0], OBSERVED_X, 3 * OBSERVED_SD);
    assert_close(optimizer.parameter[45], 0, 0.15); /* near the mean TMRCA */
    assert_close(optimizer.parameter[BASE_EPOCHS], log(SIMULATED_RHO), 0.1);
    assert_string_equal(last.term[1].name, "observation");
    assert_close(last.term[1].value / (pow((0.7 - OBSERVED_X) / OBSERVED_SD, 2) / 2), 1, 0.001);
}

static bool always_cancel(void *)
{
    return true;
}

TEST(cancellation_stops_the_optimizer_before_a_pass)
{
    monitor_t monitor = {.cancelled = always_cancel};
    optimizer = (optimizer_t){.composite = &composite, .stage = "fit", .monitor = &monitor};
    bool converged = false;
    assert_int_equal(optimizer_maximize_elbo(&optimizer, 0.1, &converged, &error), ERR_CANCELLED);
    assert_int_equal(composite.passes, 0);
}

TEST(fit_recovers_a_constant_size_at_any_epoch_count)
{
    const size_t epoch_counts[] = {BASE_EPOCHS, 83, MAX_EPOCHS};
    for (size_t i = 0; i < COUNT_OF(epoch_counts); i++) {
        size_t count = epoch_counts[i];
        double youngest = 1e-3 * exp(-0.155 * (double)(count - BASE_EPOCHS));
        grid_init(&grid, 1.0 / SIMULATED_UNIT_BP, MUTATION_RATE, youngest, count);
        fit_request_t request = {.cohort = &cohort,
                                 .pair_count = 1,
                                 .pair = &SIMULATED_PAIR,
                                 .mutation_rate = MUTATION_RATE,
                                 .grid = &grid};
        fit_t *fit;
        assert_ok(fit_run(&fit, &request, nullptr, &error), &error);
        const fit_estimate_t *estimate = fit_get_estimate(fit);
        assert_true(estimate->converged);
        assert_close(estimate->recombination_rate / MUTATION_RATE, SIMULATED_RHO, 0.05);
        for (size_t k = count - 30; k < count - 10; k++)
            assert_close(estimate->summary.centre[k], 0, 0.2);
        fit_free(fit);
    }
}

#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, create_composite, free_composite)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(expansion_gradient_matches_finite_differences),
        FIXTURE_TEST(simulated_information_matches_observed_curvature),
        FIXTURE_TEST(optimum_satisfies_the_pairs_and_a_listed_term),
        FIXTURE_TEST(cancellation_stops_the_optimizer_before_a_pass),
        FIXTURE_TEST(fit_recovers_a_constant_size_at_any_epoch_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
