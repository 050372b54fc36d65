#include "potts.h"
#include "support/check.h"
#include "tempering/free_energy.h"
#include "tempering/tempering.h"

/* Work that is N(m, s²) on the lower rung is N(m - s², s²) on the upper, with ΔF = m - s²/2 and an
 * effective sample of exp(-s²) either way. */
TEST(gaussian_work_gives_the_closed_forms)
{
    constexpr int COUNT = 20000;
    static double lower[COUNT], upper[COUNT], scratch[2 * COUNT];
    rng_t rng = rng_stream(1, 0);
    for (size_t n = 0; n < COUNT; n++) {
        lower[n] = 1000 + 0.8 * rng_normal(&rng);
        upper[n] = 1000 - 0.64 + 0.8 * rng_normal(&rng);
    }
    work_samples_t work = {COUNT, lower, upper};
    assert_close(estimate_free_energy_forward(&work), 999.68, 0.025);
    assert_close(estimate_free_energy_reverse(&work), 999.68, 0.025);
    assert_close(estimate_free_energy_bennett(&work), 999.68, 0.015);
    assert_close(compute_reweighting_ess(lower, COUNT, -1), exp(-0.64), 0.03);
    assert_close(crooks_slope(&work, scratch), -1, 0.04);

    work.upper = lower; /* an upper rung that is not at its equilibrium */
    assert_close(crooks_slope(&work, scratch), 0, 1e-9);
    assert_close(compute_top_weight_fraction((double[]){0, 0, log(8)}, 3, 1), 0.8, 1e-12);
    assert_close(compute_top_weight_fraction((double[]){-log(8), 0, 0}, 3, -1), 0.8, 1e-12);
}

static void assert_within_error(estimate_t estimate, double exact)
{
    assert_true(estimate.standard_error > 0.002 && estimate.standard_error < 0.1);
    assert_close(estimate.value, exact, 3.5 * estimate.standard_error);
}

TEST(link_matches_enumerated_free_energy_and_crooks_slope)
{
    const double weight[] = {0, 0.3, 0.6};
    potts_t potts;
    model_t model = potts_small(&potts, 1, 6);
    ladder_t ladder;
    error_info_t error;
    potts_ladder(&ladder, &model, 1500, weight, 3);
    for (int round = 0; round < 30; round++)
        ladder_run_round(&ladder);
    for (size_t link = 0; link < 2; link++) {
        double unused[POTTS_SMALL_SIZE];
        double exact = potts_enumerate(&potts, weight[link], unused) -
                       potts_enumerate(&potts, weight[link + 1], unused);
        link_health_t health;
        assert_ok(measure_link_health(&health, &ladder, link, &error), &error);
        assert_within_error(health.forward.free_energy, exact);
        assert_within_error(health.reverse.free_energy, exact);
        assert_within_error(health.bennett, exact);
        assert_close(health.crooks_slope, -1, 0.15);
        assert_close(health.mean_acceptance, ladder_get_acceptance(&ladder, link), 0.03);
        assert_true(health.down.q01 <= health.down.q10 && health.down.q10 < health.down.q50);
        assert_close(health.down.immobile_fraction, 0, 0);
        assert_true(isnan(health.immobile_mean_age) && health.mobile_mean_age > 0);
    }
    batches_t batches;
    assert_ok(batches_init(&batches, &ladder, 2, 1, &error), &error);
    batches_add(&batches, &ladder);
    rung_health_t bottom = batches_compute_health(&batches, &ladder, 0);
    rung_health_t top = batches_compute_health(&batches, &ladder, 2);
    assert_true(bottom.age_q99 == 0 && bottom.flow == 0);
    assert_true(top.age_median >= 1 && top.age_q99 > top.age_median && top.flow > 0.999);
    ladder_free(&ladder);
}

/* An index that flips between two rungs with probability p has C(t) = (1 - 2p)^t. */
TEST(autocorrelation_times_match_a_two_state_chain)
{
    constexpr int ROUNDS = 4000;
    constexpr int TAGS = 100;
    static uint8_t index[ROUNDS * TAGS];
    rng_t rng = rng_stream(2, 0);
    for (size_t i = 0; i < sizeof index; i++)
        index[i] = i < TAGS ? i % 2 : index[i - TAGS] ^ (rng_uniform(&rng) < 0.05);
    autocorrelation_t times;
    error_info_t error;
    assert_ok(autocorrelation_estimate(&times, index, ROUNDS, TAGS, 2, &error), &error);
    assert_close(times.tau_int, 0.5 + 0.9 / 0.1, 0.6);
    assert_close(times.tau_exp, -1 / log(0.9), 1);
    assert_true(times.passed);
    assert_int_equal(times.spacing_rounds, 2 * (size_t)times.tau_int);
    assert_ok(autocorrelation_estimate(&times, index, 100, TAGS, 2, &error), &error);
    assert_false(times.passed);
}

TEST(forecast_predicts_renewal_round)
{
    potts_t potts;
    model_t model = potts_small(&potts, 1.5, 7);
    ladder_t ladder;
    potts_ladder(&ladder, &model, 1000, (double[]){0, 1}, 2);
    for (int round = 0; round < 20; round++)
        ladder_run_round(&ladder);
    renewal_t phase;
    renewal_begin(&phase, &ladder);
    while (isnan(phase.predicted_rounds))
        renewal_step(&phase, &ladder);
    double predicted = phase.predicted_rounds;
    assert_true(renewal_estimate_progress(&phase) > 0 && renewal_estimate_progress(&phase) < 1);
    while (phase.renewal_rounds == 0)
        renewal_step(&phase, &ladder);
    assert_close(log(predicted / (double)phase.renewal_rounds), 0, 0.4);
    assert_true(phase.endpoint_fresh[phase.point_count - 1] >= 1 - RENEWAL_TOLERANCE);
    ladder_free(&ladder);
}

TEST(distances_of_a_known_pair_of_populations)
{
    potts_t potts;
    model_t model = potts_small(&potts, 1, 1);
    const uint8_t x[2][2][5] = {{{0, 0, 0, 0, 0}, {1, 1, 0, 0, 0}},
                                {{0, 0, 0, 0, 0}, {2, 2, 2, 2, 2}}};
    ladder_t ladder[2];
    for (size_t i = 0; i < 2; i++) {
        potts_ladder(&ladder[i], &model, 2, (double[]){}, 1);
        for (size_t n = 0; n < 2; n++)
            memcpy(ladder[i].rung[0].chain[n].x, x[i][n], 5);
    }
    distance_comparison_t found;
    error_info_t error;
    assert_ok(distance_compare(&found, &ladder[0], &ladder[1], &error), &error);
    assert_close(found.within_sample.nearest.median, 0.4, 1e-12);
    assert_close(found.within_reference.all_pairs.q05, 1, 1e-12);
    assert_close(found.between.all_pairs.median, 0.7, 1e-12);
    assert_close(found.between.nearest.median, 0.2, 1e-12);
    assert_close(found.between.identical_fraction, 0.5, 0);
    ladder_free(&ladder[0]);
    ladder_free(&ladder[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaussian_work_gives_the_closed_forms),
        cmocka_unit_test(link_matches_enumerated_free_energy_and_crooks_slope),
        cmocka_unit_test(autocorrelation_times_match_a_two_state_chain),
        cmocka_unit_test(forecast_predicts_renewal_round),
        cmocka_unit_test(distances_of_a_known_pair_of_populations),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
