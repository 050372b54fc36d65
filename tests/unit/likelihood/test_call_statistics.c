/* One diploid whose sites cluster, with known rates of false calls and multinucleotide mutations.
 */
#include "base/rng.h"
#include "likelihood/call_statistics.h"
#include "support/check.h"
#include "support/matrix_cohort.h"

static constexpr size_t SITE_COUNT = 200000;
static constexpr size_t BLOCK_COUNT = 50;
static constexpr double UNIT_BP = 1000;

typedef struct {
    double false_rate, multinucleotide_fraction;
    double true_transition_fraction, false_transition_fraction;
} artifacts_t;

static call_statistics_t block[BLOCK_COUNT];

/* The mutation rate is redrawn after exponential lengths of 50 kb. */
static void draw_sites(artifacts_t artifacts, uint32_t *position, uint64_t *transition)
{
    rng_t rng = rng_stream(5, 0);
    double at = 0, segment_end = 0, rate = 0;
    for (size_t site = 0; site < SITE_COUNT;) {
        double gap = -log(rng_uniform(&rng)) / (rate + artifacts.false_rate + 1e-12);
        if (at + gap > segment_end) {
            at = segment_end;
            segment_end -= 5e4 * log(rng_uniform(&rng));
            rate = -log(rng_uniform(&rng)) / UNIT_BP;
            continue;
        }
        at += gap + 1;
        bool is_false = rng_uniform(&rng) * (rate + artifacts.false_rate) > rate;
        double fraction =
            is_false ? artifacts.false_transition_fraction : artifacts.true_transition_fraction;
        transition[site / 64] |= (uint64_t)(rng_uniform(&rng) < fraction) << site % 64;
        position[site++] = (uint32_t)at;
        double partner_probability =
            artifacts.multinucleotide_fraction / (1 - artifacts.multinucleotide_fraction);
        if (site < SITE_COUNT && rng_uniform(&rng) < partner_probability)
            position[site++] = (uint32_t)++at;
        segment_end = fmax(segment_end, at);
    }
}

static void simulate_blocks(artifacts_t artifacts)
{
    static uint8_t matrix[2 * SITE_COUNT];
    static uint32_t position[SITE_COUNT];
    uint64_t transition[SITE_COUNT / 64] = {};
    memset(matrix, 1, SITE_COUNT);
    draw_sites(artifacts, position, transition);
    cohort_t cohort;
    error_info_t error;
    uint32_t length_bp = position[SITE_COUNT - 1];
    assert_ok(cohort_from_matrix(&cohort, 2, SITE_COUNT, matrix, position, length_bp, &error),
              &error);
    cohort.transition = transition;
    call_settings_t settings = {
        .cohort = &cohort, .window_bp = MAX_MULTINUCLEOTIDE_BP, .unit_bp = UNIT_BP};
    track_t track = {};
    uint32_t block_bp = length_bp / BLOCK_COUNT;
    for (uint32_t b = 0; b < BLOCK_COUNT; b++) {
        track_request_t request = {.start = b * block_bp, .end = (b + 1) * block_bp};
        assert_ok(track_fill(&track, &cohort, (pair_t){0, 1}, &request, &error), &error);
        block[b] = (call_statistics_t){};
        call_statistics_add_track(&block[b], &settings, (pair_t){0, 1}, &request, &track);
    }
    track_free(&track);
    cohort_free(&cohort);
}

static void assert_false_rate(double expected, bool expected_deamination)
{
    bool is_deamination;
    point_estimate_t rate = estimate_false_heterozygote_rate(block, BLOCK_COUNT, &is_deamination);
    assert_close(rate.value, expected, 3 * rate.standard_error);
    assert_true(rate.standard_error < 5e-6);
    assert_int_equal(is_deamination, expected_deamination);
}

TEST(both_rates_are_recovered)
{
    simulate_blocks((artifacts_t){4e-5, 0.03, 2.0 / 3, 1.0 / 3});
    assert_false_rate(4e-5, false);
    assert_close(estimate_multinucleotide_fraction(block, BLOCK_COUNT).value, 0.03, 0.006);
}

TEST(exact_calls_give_rates_near_zero)
{
    simulate_blocks((artifacts_t){0, 0, 2.0 / 3, 0});
    assert_false_rate(0, false);
    assert_close(estimate_multinucleotide_fraction(block, BLOCK_COUNT).value, 0, 0.006);
}

TEST(false_transitions_are_read_as_deamination)
{
    simulate_blocks((artifacts_t){4e-5, 0, 2.0 / 3, 1});
    assert_false_rate(4e-5, true);
}

TEST(alleles_without_transition_bias_are_uninformative)
{
    bool is_deamination;
    simulate_blocks((artifacts_t){4e-5, 0, 1.0 / 3, 1.0 / 3});
    assert_true(isinf(
        estimate_false_heterozygote_rate(block, BLOCK_COUNT, &is_deamination).standard_error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_rates_are_recovered),
        cmocka_unit_test(exact_calls_give_rates_near_zero),
        cmocka_unit_test(false_transitions_are_read_as_deamination),
        cmocka_unit_test(alleles_without_transition_bias_are_uninformative),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
