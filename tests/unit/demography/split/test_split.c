#include "demography/split/split.h"

#include "base/rng.h"
#include "support/check.h"

static gaussian_likelihood_t summaries[CURVE_COUNT];
static const gaussian_likelihood_t *const summary[CURVE_COUNT] = {summaries, summaries + 1,
                                                                  summaries + 2};

/* Each pair of epochs is seen with a standard error of 0.05 in ln N, where the rate is not 0. The
 * populations part at an edge, and the second is then four times smaller. */
static double plant_split(size_t edge)
{
    for (rate_index_t c = 0; c < CURVE_COUNT; c++) {
        gaussian_likelihood_t *likelihood = &summaries[c];
        *likelihood = (gaussian_likelihood_t){.rank = BASE_EPOCHS / 2};
        grid_init(&likelihood->grid, 5e-4, 1.25e-8, 1e-3, BASE_EPOCHS);
        for (size_t k = 0; k < BASE_EPOCHS; k++) {
            const double since[CURVE_COUNT] = {0, -log(4), log(100)};
            bool empty = c == CURVE_CROSS && k < edge;
            likelihood->centre[k] = k < edge ? since[c] : 0;
            likelihood->basis[(k / 2) * BASE_EPOCHS + k] = empty ? 1 : 10;
            likelihood->target[k / 2] +=
                likelihood->basis[(k / 2) * BASE_EPOCHS + k] * (likelihood->centre[k] + empty);
        }
    }
    return summaries->grid.edge[edge] * summaries->grid.unit_gen;
}

static split_t fit_planted(void)
{
    split_fit_t *fit;
    error_info_t error;
    double cross_x[BASE_EPOCHS], ln_time_change;
    split_t split;
    assert_ok(split_fit_init(&fit, summary, &error), &error);
    assert_ok(split_fit_update(fit, cross_x, &ln_time_change, &error), &error);
    assert_ok(split_fit_describe(fit, 1, &split, &error), &error);
    split_fit_free(fit);
    return split;
}

TEST(the_jacobian_matches_finite_differences)
{
    constexpr int ROWS = CURVE_COUNT * BASE_EPOCHS / 2;
    constexpr int SIZE = (1 + CURVE_COUNT) * BASE_EPOCHS + 1;
    static separation_model_t model;
    static double jacobian[ROWS][SIZE];
    error_info_t error;
    plant_split(30);
    assert_ok(separation_model_init(&model, summary, &error), &error);
    rng_t rng = rng_stream(3, 0);
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        double z[SIZE], here[ROWS], there[ROWS];
        for (size_t j = 0; j < SIZE; j++)
            z[j] = 0.5 * rng_normal(&rng);
        separation_t at;
        separation_init(&at, &model, &separation_shapes[s], z);
        separation_compute_residual(&at, &model, here, (double *)jacobian);
        for (size_t j = 0; j < SIZE; j += 8) {
            z[j] += 1e-7;
            separation_init(&at, &model, &separation_shapes[s], z);
            separation_compute_residual(&at, &model, there, nullptr);
            z[j] -= 1e-7;
            for (size_t i = 0; i < ROWS; i++)
                assert_close((here[i] - there[i]) / 1e-7, jacobian[i][j],
                             1e-3 + 5e-3 * fabs(jacobian[i][j]));
        }
    }
}

TEST(a_clean_split_is_found_with_a_jump_in_size)
{
    for (size_t edge = 20; edge <= 40; edge += 10) {
        double truth = plant_split(edge);
        split_t split = fit_planted();
        assert_close(split.probability, 1, 0);
        assert_close(log(split.time_gen.median / truth), 0, 0.07);
        assert_true(split.time_gen.lower < truth && truth < split.time_gen.upper);
        assert_close(split.relative_rate[edge - 3].upper, 0, 0.05);
        assert_close(split.relative_rate[edge + 3].lower, 1, 0.05);
        assert_close(split.gene_flow_probability, 0, 0.2);
    }
}

TEST(three_equal_curves_show_no_split)
{
    plant_split(0);
    split_t split = fit_planted();
    assert_close(split.probability, 0, 0.05);
    assert_close(split.relative_rate[5].median, 1, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_jacobian_matches_finite_differences),
        cmocka_unit_test(a_clean_split_is_found_with_a_jump_in_size),
        cmocka_unit_test(three_equal_curves_show_no_split),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
