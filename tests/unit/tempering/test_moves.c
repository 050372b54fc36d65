#include "potts.h"
#include "support/check.h"
#include "tempering/mixing.h"

/* Returns the mean distance that a sweep moves. */
static double check_stationary(move_t move)
{
    constexpr int SWEEPS = 200000;
    potts_t potts;
    model_t model = potts_small(&potts, 1, 3);
    double exact[POTTS_SMALL_SIZE], tally[POTTS_SMALL_SIZE] = {}, moved = 0;
    potts_enumerate(&potts, 0.7, exact);
    uint8_t x[POTTS_MAX_LENGTH] = {}, before[POTTS_MAX_LENGTH];
    rng_t rng = rng_stream(1, move);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        memcpy(before, x, sizeof x);
        model_sweep(&model, move, 0.7, 1, x, &rng);
        tally[potts_index(&potts, x)]++;
        moved += model_compute_distance(&model, x, before) / SWEEPS;
    }
    assert_close(potts_variation(exact, tally), 0, 0.02);
    return moved;
}

TEST(moves_preserve_distribution_and_metropolized_gibbs_changes_most)
{
    double metropolized = check_stationary(MOVE_METROPOLIZED_GIBBS);
    assert_true(metropolized > 1.1 * check_stationary(MOVE_GIBBS));
    assert_true(metropolized > 1.1 * check_stationary(MOVE_METROPOLIS));
}

TEST(swaps_preserve_each_rung_distribution)
{
    const double weight[] = {0, 0.4, 1};
    potts_t potts;
    model_t model = potts_small(&potts, 1, 4);
    ladder_t ladder;
    potts_ladder(&ladder, &model, 50, weight, 3);
    double tally[3][POTTS_SMALL_SIZE] = {{}}, exact[POTTS_SMALL_SIZE];
    for (int round = 0; round < 3000; round++) {
        ladder_run_round(&ladder);
        for (size_t i = 0; i < 3 * ladder.chain_count; i++)
            tally[i % 3][potts_index(&potts, ladder.rung[i % 3].chain[i / 3].x)]++;
    }
    for (size_t k = 0; k < 3; k++) {
        potts_enumerate(&potts, weight[k], exact);
        assert_close(potts_variation(exact, tally[k]), 0, 0.025);
    }
    ladder_free(&ladder);
}

static size_t plain_sweeps(const model_t *model)
{
    ladder_t ladder;
    error_info_t error;
    size_t sweeps = 0;
    potts_ladder(&ladder, model, 400, (double[]){0, 1}, 2);
    for (int round = 0; round < 10; round++)
        ladder_run_round(&ladder);
    assert_ok(measure_plain_mixing_time(&sweeps, &ladder, 30, nullptr, &error), &error);
    ladder_free(&ladder);
    return sweeps;
}

TEST(plain_mcmc_mixes_on_weak_model_but_not_between_modes)
{
    potts_t potts;
    model_t model = potts_small(&potts, 0.3, 5);
    assert_in_range(plain_sweeps(&model), 1, 4);

    model = potts_two_modes(&potts);
    assert_int_equal(plain_sweeps(&model), 0);
    uint8_t x[POTTS_MAX_LENGTH] = {};
    rng_t rng = rng_stream(1, 0);
    for (int sweep = 0; sweep < 10000; sweep++) {
        model_sweep(&model, MOVE_METROPOLIZED_GIBBS, 1, 1, x, &rng);
        assert_false(potts_mostly_ones(&potts, x));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_preserve_distribution_and_metropolized_gibbs_changes_most),
        cmocka_unit_test(swaps_preserve_each_rung_distribution),
        cmocka_unit_test(plain_mcmc_mixes_on_weak_model_but_not_between_modes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
