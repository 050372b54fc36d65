#include "base/dense.h"
#include "base/memory.h"
#include "coalescent/observed_states.h"
#include "reference.h"
#include "smc/pair_hmm.h"
#include "support/check.h"
#include "support/history.h"

static constexpr int STEPS = 71; /* odd, and more than one chunk */

typedef struct {
    grid_t grid;
    parameter_layout_t layout;
    observation_t observation;
    double parameter[MAX_PARAMETERS];
    uint32_t bin_bp;
    scan_step_t step[STEPS];
} example_t;

static example_t draw_example(uint64_t seed, uint32_t bin_bp)
{
    rng_t rng = rng_stream(seed, 0);
    example_t example = {.layout = BASE_LAYOUT, .bin_bp = bin_bp};
    grid_init(&example.grid, 1e-3, 1e-8, seed % 2 ? 1e-3 : 1e-4, BASE_EPOCHS);
    random_parameters(&rng, example.parameter);
    for (size_t i = 0; i < STEPS; i++) {
        example.step[i].distance = (float)(0.3 * exp(1.2 * rng_normal(&rng)));
        example.step[i].kind = (track_kind_t)rng_choose(&rng, (double[]){6, 1, 1}, 3);
    }
    example.step[0].kind = (track_kind_t)(seed % 3);
    example.step[STEPS - 1].kind = (track_kind_t)((seed + 1) % 3);
    return example;
}

static void add_group(example_t *example, parameter_group_t group, size_t count,
                      const double *value)
{
    size_t offset = parameter_layout_add(&example->layout, group, count, 0, 1);
    memcpy(example->parameter + offset, value, count * sizeof *value);
}

static void add_observation_model(example_t *example)
{
    example->observation = (observation_t){
        .multinucleotide_bp = 20, .multinucleotide_fraction = 0.02, .mutation_rate_ln_sd = 0.25};
    add_group(example, PARAMETER_LN_FALSE_RATE, 1, (double[]){log(3e-5)});
    add_group(example, PARAMETER_REPEAT, REPEAT_PARAMETER_COUNT, (double[]){-3, log(0.01), 8});
    add_group(example, PARAMETER_RECOMBINATION_RAMP, RECOMBINATION_RAMP_COUNT,
              (double[]){0.3, -0.8, -0.5});
}

static pair_hmm_t chain;

static void build_chain(const example_t *example)
{
    error_info_t error;
    pair_hmm_settings_t setting = {.layout = &example->layout,
                                   .grid = &example->grid,
                                   .bin_bp = example->bin_bp,
                                   .observation = example->observation};
    assert_ok(pair_hmm_init(&chain, &setting, example->parameter, &error), &error);
}

static double run_scan(const example_t *example, isa_t isa, double *gradient)
{
    build_chain(example);
    scan_rows_t rows = {};
    assert_true(scan_rows_reserve(&rows, (size_t)MAX_LAYERS * (STEPS + 1)));
    scan_sums_t sums = {};
    pair_hmm_select_kernels(&chain, isa)
        ->accumulate(&chain.model, example->step, STEPS, &rows, &sums);
    pair_hmm_compute_gradient(&chain, &sums, gradient);
    scan_rows_free(&rows);
    return sums.ln_likelihood;
}

/* The reference, `shift` along a direction. */
static double evaluate_reference(example_t example, const double *direction, double shift)
{
    for (size_t k = 0; k < example.layout.count; k++)
        example.parameter[k] += shift * direction[k];
    build_chain(&example);
    return compute_reference_ln_likelihood(&chain.states, chain.bin, example.step, STEPS);
}

static void check_against_reference(const example_t *example, double tolerance)
{
    rng_t rng = rng_stream(7, 0);
    double direction[MAX_PARAMETERS] = {}, gradient[MAX_PARAMETERS];
    for (size_t k = 0; k < example->layout.count; k++)
        direction[k] = rng_normal(&rng);
    double above = evaluate_reference(*example, direction, 1e-5),
           below = evaluate_reference(*example, direction, -1e-5);
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        assert_close(run_scan(example, isa, gradient), (above + below) / 2, tolerance);
        double slope = 0;
        for (size_t k = 0; k < example->layout.count; k++)
            slope += gradient[k] * direction[k];
        assert_close(slope, (above - below) / 2e-5, tolerance);
    }
}

TEST(sites_and_uncalled_gaps_match_the_reference_and_its_finite_differences)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        example_t example = draw_example(seed, 0);
        check_against_reference(&example, 2e-4);
    }
}

TEST(bins_match_the_reference_and_its_finite_differences)
{
    for (uint64_t seed = 6; seed < 9; seed++) {
        example_t example = draw_example(seed, 100);
        check_against_reference(&example, 2e-4);
    }
}

TEST(the_observation_model_matches_the_reference_with_one_layer_and_two)
{
    for (uint64_t seed = 0; seed < 3; seed++) {
        example_t example = draw_example(seed, seed == 2 ? 100 : 0);
        add_observation_model(&example);
        check_against_reference(&example, 4e-4);
        add_group(&example, PARAMETER_UNCALLABLE, UNCALLABLE_PARAMETER_COUNT, (double[]){-0.5, 7});
        check_against_reference(&example, 4e-4);
    }
}

TEST(the_observed_heterozygosity_matches_its_closed_form)
{
    example_t example = draw_example(1, 0);
    memset(example.parameter, 0, sizeof example.parameter); /* the mean time is 1 */
    example.observation = (observation_t){.false_heterozygote_rate = 2e-5,
                                          .multinucleotide_fraction = 0.1,
                                          .repeat_fraction = 0.01,
                                          .repeat_heterozygosity = 0.02,
                                          .repeat_bp = 3000,
                                          .uncallable_fraction = 0.4,
                                          .uncallable_correlation_bp = 1000};
    build_chain(&example);
    double at_site[MAX_CHAIN_STATES];
    dense_apply(chain.state_count, chain.state_count, chain.site, chain.start, at_site);
    assert_close(dense_dot(chain.state_count, chain.start, at_site),
                 0.99 * (0.6 * 0.9 + 0.02) + 0.01 * 0.6 * 20, 1e-9);
}

TEST(twenty_megabases_of_homozygosity_keep_their_precision)
{
    example_t example = draw_example(1, 0);
    example.step[30] = (scan_step_t){(float)(20e6 / example.grid.unit_bp), TRACK_HETEROZYGOUS};
    memset(example.parameter, 0, sizeof example.parameter);
    check_against_reference(&example, 1e-3);
}

TEST(states_whose_mass_underflows_do_no_harm)
{
    example_t example = draw_example(2, 0);
    for (size_t k = 0; k < BASE_EPOCHS; k++)
        example.parameter[k] = k < 25 ? 7 : k < 54 ? 0 : -6;
    check_against_reference(&example, 1e-3);
}

TEST(queued_sequences_give_the_sums_of_separate_ones)
{
    example_t example = draw_example(1, 0);
    static scan_sums_t separate, queued;
    static scan_queue_t queue;
    build_chain(&example);
    scan_rows_t rows = {};
    assert_true(scan_rows_reserve(&rows, STEPS));
    const scan_kernels_t *kernels = ISA_SELECT(scan_kernels, isa_get_best());
    for (size_t length = 1; length <= min_size(SCAN_MAX_QUEUED_STEPS, STEPS); length++) {
        kernels->accumulate(&chain.model, example.step, length, &rows, &separate);
        kernels->enqueue(&chain.model, example.step, length, &rows, &queue, &queued);
    }
    kernels->flush(&queue, &queued);
    double expected[PARAMETERS], actual[PARAMETERS];
    pair_hmm_compute_gradient(&chain, &separate, expected);
    pair_hmm_compute_gradient(&chain, &queued, actual);
    assert_close(queued.ln_likelihood, separate.ln_likelihood, 0);
    for (size_t k = 0; k < PARAMETERS; k++)
        assert_close(actual[k], expected[k], 1e-3);
    scan_rows_free(&rows);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queued_sequences_give_the_sums_of_separate_ones),
        cmocka_unit_test(sites_and_uncalled_gaps_match_the_reference_and_its_finite_differences),
        cmocka_unit_test(bins_match_the_reference_and_its_finite_differences),
        cmocka_unit_test(the_observation_model_matches_the_reference_with_one_layer_and_two),
        cmocka_unit_test(the_observed_heterozygosity_matches_its_closed_form),
        cmocka_unit_test(twenty_megabases_of_homozygosity_keep_their_precision),
        cmocka_unit_test(states_whose_mass_underflows_do_no_harm),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
