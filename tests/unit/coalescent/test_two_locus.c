#include "coalescent/two_locus.h"
#include "support/check.h"

static grid_t make_grid(void)
{
    grid_t grid;
    grid_init(&grid, 1e-3, 1.25e-8, 1e-3, BASE_EPOCHS);
    return grid;
}

/* A 20-fold bottleneck between times 0.01 and 0.03. */
static void fill_bottleneck(const grid_t *grid, double *x)
{
    for (size_t k = 0; k < grid->epoch_count; k++)
        x[k] = grid->middle[k] > 0.01 && grid->middle[k] < 0.03 ? -3 : 0;
}

static double compute_value(const grid_t *grid, const double *x, double rate, double start)
{
    two_locus_t result;
    two_locus_compute(&result, grid, x, rate, start);
    return result.value;
}

TEST(constant_size_gives_the_formula_of_ohta_and_kimura)
{
    grid_t grid = make_grid();
    double x[MAX_EPOCHS];
    for (size_t k = 0; k < grid.epoch_count; k++)
        x[k] = 0.7;
    for (int exponent = -2; exponent <= 4; exponent++) {
        double rate = pow(10, exponent), rho = 2 * exp(0.7) * rate;
        double expected = (10 + rho) / (22 + 13 * rho + rho * rho);
        assert_close(compute_value(&grid, x, rate, 3e-4) / expected, 1, 1e-9);
    }
}

/* Explicit Euler steps from time 6, by when any initial state has decayed. */
static double integrate_moments(const grid_t *grid, const double *x, double rate, double start)
{
    double d2 = 0, dz = 0, pi2 = 1, h = 1;
    size_t k = grid->epoch_count - 1;
    for (double time = 6; time > start;) {
        while (grid->edge[k] >= time)
            k--;
        double step = fmin(fmin(time / 5000, 0.1 / rate), time - start), a = exp(-x[k]);
        double d2_change = a * (dz + pi2 - 3 * d2) - 2 * rate * d2;
        double dz_change = a * (4 * d2 - 5 * dz) - rate * dz;
        pi2 += step * (a * (dz - 2 * pi2) + 2 * h);
        h += step * (1 - a * h);
        d2 += step * d2_change;
        dz += step * dz_change;
        time -= step;
    }
    return d2 / pi2;
}

TEST(bottleneck_matches_fine_explicit_integration)
{
    grid_t grid = make_grid();
    double x[MAX_EPOCHS], rates[] = {3, 30, 100, 1000};
    fill_bottleneck(&grid, x);
    for (size_t i = 0; i < 4; i++)
        assert_close(compute_value(&grid, x, rates[i], 2e-3) /
                         integrate_moments(&grid, x, rates[i], 2e-3),
                     1, 0.01);
}

TEST(derivatives_match_finite_differences)
{
    constexpr double STEP = 1e-5;
    constexpr double RATE = 40;
    grid_t grid = make_grid();
    double x[MAX_EPOCHS], starts[] = {4e-4, 5e-3};
    fill_bottleneck(&grid, x);
    for (size_t i = 0; i < 2; i++) {
        two_locus_t result;
        double start = starts[i];
        two_locus_compute(&result, &grid, x, RATE, start);
        for (size_t k = 0; k < grid.epoch_count; k++) {
            x[k] += STEP;
            double change = compute_value(&grid, x, RATE, start) - result.value;
            x[k] -= STEP;
            assert_close(result.x_slope[k], change / STEP, 1e-6);
        }
        assert_close(result.ln_rate_slope,
                     (compute_value(&grid, x, RATE * exp(STEP), start) - result.value) / STEP,
                     1e-6);
        assert_close(result.start_slope * start,
                     (compute_value(&grid, x, RATE, start * (1 + STEP)) - result.value) / STEP,
                     1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_size_gives_the_formula_of_ohta_and_kimura),
        cmocka_unit_test(bottleneck_matches_fine_explicit_integration),
        cmocka_unit_test(derivatives_match_finite_differences),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
