/* Ladders that are broken on purpose. */
#include "potts.h"
#include "support/check.h"
#include "tempering/sampler.h"

typedef struct {
    potts_t potts;
    model_t model;
    tempering_report_t report;
    sampler_t sampler;
} fixture_t;

static fixture_t fixture;

/* A sampler of the two-mode model, on the given weights above 0. */
static sampler_t *init_fixture(tempering_settings_t settings, const double *weight, size_t count)
{
    error_info_t error;
    sampler_t *sampler = &fixture.sampler;
    settings.chains = 16;
    fixture.model = potts_two_modes(&fixture.potts);
    assert_ok(sampler_init(sampler, &fixture.report, &fixture.model, &settings, 1, nullptr, &error),
              &error);
    ladder_t *ladder = &sampler->ladder;
    for (size_t k = 0; k < count; k++)
        assert_ok(ladder_insert(ladder, k + 1, weight[k], ladder->rung[0].chain, &error), &error);
    return sampler;
}

static bool passes_check(sampler_t *sampler)
{
    error_info_t error;
    bool passed = false;
    assert_ok(sampler_check_mixing(sampler, &passed, &error), &error);
    return passed;
}

static void apply_recovery(sampler_t *sampler)
{
    error_info_t error;
    bool recovered = false;
    assert_ok(sampler_recover(sampler, &recovered, &error), &error);
    assert_true(recovered);
}

TEST(well_spaced_ladder_passes_both_mixing_checks)
{
    for (mixing_check_t check = CHECK_RENEWAL; check <= CHECK_AUTOCORRELATION; check++) {
        sampler_t *sampler =
            init_fixture((tempering_settings_t){.check = check}, (double[]){0.25, 0.4, 0.6, 1}, 4);
        assert_true(passes_check(sampler));
        assert_int_equal(sampler->ladder.round, 0); /* the production chains are untouched */
        ladder_free(&sampler->ladder);
    }
}

TEST(a_ladder_with_no_middle_is_blocked_by_immobile_configurations)
{
    sampler_t *sampler = init_fixture((tempering_settings_t){.max_rounds = 100}, (double[]){1}, 1);
    assert_false(passes_check(sampler));
    assert_int_equal(fixture.report.diagnosis.cause, CAUSE_BLOCKING);
    assert_in_range(fixture.report.diagnosis.immobile, 14, 16);
    apply_recovery(sampler);
    assert_int_equal(sampler->ladder.sweeps, 2);
    ladder_free(&sampler->ladder);
}

TEST(weak_link_is_diagnosed_and_split)
{
    sampler_t *sampler =
        init_fixture((tempering_settings_t){.max_rounds = 150}, (double[]){0.38, 0.48, 0.65, 1}, 4);
    assert_false(passes_check(sampler));
    assert_int_equal(fixture.report.diagnosis.cause, CAUSE_WEAK_LINK);
    assert_int_equal(fixture.report.diagnosis.weakest_link, 0);
    apply_recovery(sampler);
    assert_close(sampler->ladder.rung[1].weight, 0.19, 1e-12);
    assert_int_equal(sampler->ladder.sweeps, 1);
    sampler->settings.max_rounds = 400;

    assert_true(passes_check(sampler));
    ladder_free(&sampler->ladder);
}

TEST(round_limit_with_adequate_links_is_diagnosed_as_slow)
{
    tempering_settings_t settings = {.max_rounds = 3};
    sampler_t *sampler = init_fixture(settings, (double[]){0.1, 0.2, 0.25, 0.3, 0.35}, 5);
    assert_false(passes_check(sampler));
    assert_int_equal(fixture.report.diagnosis.cause, CAUSE_SLOW);
    ladder_free(&sampler->ladder);
}

static void run(tempering_settings_t settings)
{
    error_info_t error;
    uint8_t sample[16 * POTTS_MAX_LENGTH];
    fixture.model = potts_two_modes(&fixture.potts);
    assert_ok(
        tempering_run(&fixture.report, sample, 16, &fixture.model, &settings, 1, nullptr, &error),
        &error);
}

TEST(a_run_recovers_from_a_coarse_ladder)
{
    run((tempering_settings_t){.step = 0.6, .target_acceptance = 0.05, .max_rounds = 150});
    double unused;
    assert_true(fixture.report.renewed && fixture.report.recoveries > 0);
    assert_close(fixture.report.ln_z, potts_two_modes_exact(&fixture.potts, &unused), 1.5);
}

TEST(failed_renewal_is_reported)
{
    run((tempering_settings_t){.max_rounds = 2});
    assert_false(fixture.report.renewed);
    assert_int_equal(fixture.report.failures, fixture.report.recoveries + 1);
    assert_true(fixture.report.rung[fixture.report.rung_count - 1].old_fraction > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(well_spaced_ladder_passes_both_mixing_checks),
        cmocka_unit_test(a_ladder_with_no_middle_is_blocked_by_immobile_configurations),
        cmocka_unit_test(weak_link_is_diagnosed_and_split),
        cmocka_unit_test(round_limit_with_adequate_links_is_diagnosed_as_slow),
        cmocka_unit_test(a_run_recovers_from_a_coarse_ladder),
        cmocka_unit_test(failed_renewal_is_reported),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
