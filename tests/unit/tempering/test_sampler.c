#include "base/stats.h"
#include "potts.h"
#include "support/check.h"
#include "tempering/tempering.h"

static constexpr int SAMPLES = 4000;

static tempering_report_t report;
static uint8_t sample[SAMPLES * POTTS_MAX_LENGTH];

static void run(const model_t *model, tempering_settings_t settings, size_t count, uint64_t seed)
{
    error_info_t error;
    assert_ok(tempering_run(&report, sample, count, model, &settings, seed, nullptr, &error),
              &error);
    assert_true(report.renewed);
}

static void assert_samples_two_modes(const potts_t *potts, double ln_z_tolerance)
{
    double expected, seen = 0, ln_z = potts_two_modes_exact(potts, &expected);
    for (size_t n = 0; n < SAMPLES; n++)
        seen += potts_mostly_ones(potts, sample + n * potts->length);
    assert_true(expected > 0.6 && expected < 0.8);
    assert_close(seen / SAMPLES, expected, 0.06);
    assert_close(report.ln_z, ln_z, ln_z_tolerance);
}

TEST(the_sample_and_ln_z_match_enumeration)
{
    constexpr int SEEDS = 20;
    potts_t potts;
    model_t model = potts_small(&potts, 2, 8);
    double exact[POTTS_SMALL_SIZE], tally[POTTS_SMALL_SIZE] = {}, standard_error[SEEDS];
    double ln_z = potts_enumerate(&potts, 1, exact);
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        run(&model, (tempering_settings_t){}, 1000, seed);
        standard_error[seed] = report.ln_z - ln_z;
        for (size_t n = 0; n < 1000; n++)
            tally[potts_index(&potts, sample + n * potts.length)]++;
    }
    moments_t moments = stats_moments(standard_error, SEEDS);
    assert_close(sqrt(moments.variance), 0, 0.15);
    assert_close(moments.mean, 0, 3 * sqrt(moments.variance / SEEDS));
    assert_close(potts_variation(exact, tally), 0, 0.025);
}

TEST(ladder_recovers_mode_weights_with_target_spacing)
{
    potts_t potts;
    model_t model = potts_two_modes(&potts);
    run(&model, (tempering_settings_t){.chains = 200}, SAMPLES, 1);
    assert_samples_two_modes(&potts, 0.15);
    assert_in_range(report.rung_count, 3, 8);
    assert_close(report.rung[report.rung_count - 1].weight, 1, 0);
    assert_true(report.acceptance_min > 0.2);
    for (size_t link = 0; link + 2 < report.rung_count; link++)
        assert_true(report.rung[link].acceptance < 0.6);
}

TEST(reservoir_preserves_distribution_and_ln_z)
{
    potts_t potts;
    model_t model = potts_two_modes(&potts);
    tempering_settings_t settings = {
        .chains = 200, .step = 0.02, .target_acceptance = 0.4, .max_replicas = 4};
    run(&model, settings, SAMPLES, 2);
    assert_true(report.dropped_count >= 4 && report.rung_count <= 4 && report.rung[0].weight > 0);
    assert_samples_two_modes(&potts, 0.15);
}

static void check_phase(const renewal_t *phase)
{
    for (size_t i = 1; i < phase->point_count; i++) {
        assert_true(phase->ladder_old[i] <= phase->ladder_old[i - 1]);
        bool renewed = phase->round[i] >= (double)phase->renewal_rounds;
        assert_int_equal(phase->ladder_old[i] <= phase->threshold, renewed);
        assert_true(!renewed || phase->endpoint_fresh[i] >= 1 - RENEWAL_TOLERANCE);
    }
}

TEST(g_never_rises_and_sampling_stops_at_the_first_block_end_after_renewal)
{
    potts_t potts;
    model_t model = potts_two_modes(&potts);
    for (uint64_t seed = 0; seed < 10; seed++) {
        run(&model, (tempering_settings_t){.chains = 8 + 5 * seed, .move = seed % 3}, 8, seed);
        check_phase(&report.warmup);
        check_phase(&report.stationary);
        size_t block = report.block_rounds, rounds = report.stationary.rounds;
        size_t needed = report.stationary.renewal_rounds;
        assert_int_equal(block, divide_up(report.warmup.renewal_rounds, 4));
        assert_int_equal(rounds, divide_up(needed, block) * block);
    }
}

TEST(full_diagnostics_do_not_change_sample)
{
    static uint8_t basic[sizeof sample];
    potts_t potts;
    model_t model = potts_small(&potts, 1, 9);
    run(&model, (tempering_settings_t){}, 100, 5);
    assert_false(report.has_diagnostics);
    memcpy(basic, sample, sizeof sample);
    run(&model, (tempering_settings_t){.full_diagnostics = true}, 100, 5);
    assert_memory_equal(basic, sample, sizeof sample);

    const tempering_diagnostics_t *found = &report.diagnostics;
    assert_true(report.has_diagnostics && found->autocorrelation.passed);
    assert_true(found->plain_mixing_sweeps > 0);
    assert_close(found->distances.between.all_pairs.median,
                 found->distances.within_sample.all_pairs.median, 0.2);
    assert_close(-found->link[0].bennett.value, report.rung[1].ln_z, 0.4);
}

typedef struct {
    double fraction, cancel_at;
} watcher_t;

static void record_progress(void *context, const char *stage, double fraction)
{
    watcher_t *self = context;
    assert_string_equal(stage, "sampling");
    assert_true(fraction >= self->fraction && fraction <= 1);
    self->fraction = fraction;
}

static bool is_cancelled(void *context)
{
    const watcher_t *self = context;
    return self->fraction > self->cancel_at;
}

TEST(progress_reaches_one_and_cancellation_stops_sampling)
{
    potts_t potts;
    model_t model = potts_two_modes(&potts);
    error_info_t error;
    tempering_settings_t settings = {};
    watcher_t progress_recorder = {.cancel_at = 2};
    monitor_t monitor = {
        .context = &progress_recorder, .progress = record_progress, .cancelled = is_cancelled};
    assert_ok(tempering_run(&report, sample, 10, &model, &settings, 1, &monitor, &error), &error);
    assert_close(progress_recorder.fraction, 1, 1e-12);
    progress_recorder = (watcher_t){.cancel_at = 0.5};
    assert_refused(tempering_run(&report, sample, 10, &model, &settings, 1, &monitor, &error),
                   ERR_CANCELLED, &error, "cancelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_and_ln_z_match_enumeration),
        cmocka_unit_test(ladder_recovers_mode_weights_with_target_spacing),
        cmocka_unit_test(reservoir_preserves_distribution_and_ln_z),
        cmocka_unit_test(g_never_rises_and_sampling_stops_at_the_first_block_end_after_renewal),
        cmocka_unit_test(full_diagnostics_do_not_change_sample),
        cmocka_unit_test(progress_reaches_one_and_cancellation_stops_sampling),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
