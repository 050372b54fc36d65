#include "coalescent/rate_variation.h"
#include "support/check.h"
#include "support/history.h"

static double jacobian[BASE_EPOCHS * BASE_EPOCHS];

TEST(apparent_survival_matches_simulated_products_of_time_and_rate)
{
    static constexpr int DRAW_COUNT = 200000;
    static constexpr double LN_SD = 0.3;
    grid_t grid;
    grid_init(&grid, 1e-3, 1e-8, 1e-3, BASE_EPOCHS);
    double apparent_x[BASE_EPOCHS];
    compute_apparent_history(&grid, (double[BASE_EPOCHS]){}, LN_SD, apparent_x, jacobian);
    history_t apparent = grid_make_history(&grid, apparent_x);
    rng_t rng = rng_stream(1, 0);
    for (size_t k = 30; k < 60; k += 7) {
        double survivor_count = 0;
        for (int draw = 0; draw < DRAW_COUNT; draw++) {
            double time = -log(rng_uniform(&rng));
            survivor_count += time * exp(LN_SD * (rng_normal(&rng) - LN_SD / 2)) > grid.edge[k];
        }
        double survival = exp(-history_compute_hazard(&apparent, apparent.start_gen[k]));
        assert_close(survivor_count / DRAW_COUNT, survival,
                     4 * sqrt(survival * (1 - survival) / DRAW_COUNT));
    }
}

TEST(zero_variation_is_the_identity)
{
    grid_t grid;
    grid_init(&grid, 1e-3, 1e-8, 1e-3, BASE_EPOCHS);
    rng_t rng = rng_stream(2, 0);
    double x[PARAMETERS], apparent_x[BASE_EPOCHS];
    random_parameters(&rng, x);
    compute_apparent_history(&grid, x, 0, apparent_x, jacobian);
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        assert_close(apparent_x[k], x[k], 1e-9);
        assert_close(jacobian[k * BASE_EPOCHS + k], 1, 1e-9);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(apparent_survival_matches_simulated_products_of_time_and_rate),
        cmocka_unit_test(zero_variation_is_the_identity),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
