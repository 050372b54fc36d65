#include "support/check.h"
#include "support/history.h"

static states_t slope[PARAMETERS], unused[PARAMETERS];

/* The defining integrals, by the midpoint rule. */
static states_t integrate(const grid_t *grid, const double *parameter, const double *within_x)
{
    constexpr int SLICES = 2000;
    states_t sum = {};
    double hazard = 0, g = 0;
    for (size_t a = 0; a + 1 < STATES; a++) {
        double mass = 0;
        for (size_t k = states_first_epoch(grid, a); k < states_first_epoch(grid, a + 1); k++) {
            double dt = (grid->edge[k + 1] - grid->edge[k]) / SLICES, rate = exp(-parameter[k]);
            double both = rate + (within_x == nullptr ? rate : exp(-within_x[k]));
            for (int slice = 0; slice < SLICES; slice++) {
                double density = rate * exp(-hazard - rate * dt / 2);
                double middle_g = g + (1 - both * g) * dt / 2;
                mass += density * dt;
                sum.rate[a] += density * dt * (grid->edge[k] + (slice + 0.5) * dt);
                sum.flux[a] += exp(parameter[LN_RHO]) * rate * middle_g * dt;
                hazard += rate * dt;
                g += (1 - both * middle_g) * dt;
            }
        }
        sum.ln_mass[a] = log(mass);
        sum.rate[a] /= mass;
    }
    return sum;
}

static void check_slopes(const grid_t *grid, double *parameter, const double *within_x)
{
    for (size_t k = 0; k < PARAMETERS; k++) {
        states_t above, below;
        parameter[k] += 1e-4;
        states_init(&above, unused, grid, &BASE_LAYOUT, parameter, within_x);
        parameter[k] -= 2e-4;
        states_init(&below, unused, grid, &BASE_LAYOUT, parameter, within_x);
        parameter[k] += 1e-4;
        for (size_t a = 0; a < STATES; a++) {
            assert_close(slope[k].ln_mass[a], (above.ln_mass[a] - below.ln_mass[a]) / 2e-4, 1e-6);
            assert_close(slope[k].rate[a], (above.rate[a] - below.rate[a]) / 2e-4, 1e-6);
            assert_close(slope[k].flux[a], (above.flux[a] - below.flux[a]) / 2e-4, 1e-6);
        }
    }
}

TEST(states_match_their_integrals_and_slopes_their_finite_differences)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        rng_t rng = rng_stream(seed, 0);
        double parameter[PARAMETERS], other[PARAMETERS];
        random_parameters(&rng, parameter);
        random_parameters(&rng, other);
        const double *within_x = seed < 2 ? nullptr : other;
        grid_t grid;
        grid_init(&grid, 1e-3, 1e-8, seed % 2 ? 1e-3 : 5e-5, BASE_EPOCHS);
        states_t states, plain = integrate(&grid, parameter, within_x);
        states_init(&states, slope, &grid, &BASE_LAYOUT, parameter, within_x);
        double total = exp(states.ln_mass[STATES - 1]);
        for (size_t a = 0; a + 1 < STATES; a++) {
            assert_close(states.ln_mass[a], plain.ln_mass[a], 1e-5);
            assert_close(states.rate[a] / plain.rate[a], 1, 1e-5);
            assert_close(states.flux[a] / plain.flux[a], 1, 1e-5);
            total += exp(states.ln_mass[a]);
        }
        assert_close(total, 1, 1e-12);
        check_slopes(&grid, parameter, within_x);
    }
}

TEST(the_last_rate_follows_a_large_oldest_size)
{
    grid_t grid;
    grid_init(&grid, 1e-3, 1e-8, 1e-3, BASE_EPOCHS);
    states_t states;
    states_init(&states, slope, &grid, &BASE_LAYOUT, (double[PARAMETERS]){[BASE_EPOCHS - 2] = 9, 9},
                nullptr);
    assert_close(states.rate[STATES - 1], grid.edge[BASE_EPOCHS - 2] + exp(9), 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(states_match_their_integrals_and_slopes_their_finite_differences),
        cmocka_unit_test(the_last_rate_follows_a_large_oldest_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
