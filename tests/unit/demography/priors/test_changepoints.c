#include "base/dense.h"
#include "demography/priors/changepoints.h"
#include "support/check.h"
#include "synthetic.h"

static changepoints_t prior;
static gaussian_t gaussian;

/* By another route: the covariance of x, conditioned as a Gaussian process is. */
static double compute_reference_energy(const gaussian_likelihood_t *summary, const uint8_t *x)
{
    double covariance[BASE_EPOCHS][BASE_EPOCHS], mean[BASE_EPOCHS], sd[BASE_EPOCHS];
    changepoints_make_prior(&prior, x, &gaussian);
    const double *factor = (const double *)gaussian.factor;
    dense_product(DENSE_AT_B, BASE_EPOCHS, BASE_EPOCHS, gaussian.rows, factor, factor,
                  (double *)covariance);
    return -gp_condition(summary, (double *)covariance, mean, sd);
}

static double compute_urn_weight(const uint8_t *x, size_t position, size_t state)
{
    size_t family = prior.family_of[position];
    double weight = prior.family[family].concentration[state];
    for (size_t p = 0; p < prior.length; p++)
        weight += p != position && prior.family_of[p] == family && x[p] == state;
    return weight;
}

static void check_conditional(const model_t *model, const gaussian_likelihood_t *summary,
                              uint8_t *x, size_t position)
{
    double actual[CHANGE_STATES], expected[CHANGE_STATES], actual_sum = 0, expected_sum = 0;
    double energy = compute_reference_energy(summary, x);
    uint8_t held = x[position];
    model->conditional(model->context, x, position, 0.6, actual);
    for (size_t b = 0; b < CHANGE_STATES; b++) {
        x[position] = (uint8_t)b;
        expected[b] = compute_urn_weight(x, position, b) *
                      exp(0.6 * (energy - compute_reference_energy(summary, x)));
        actual_sum += actual[b];
        expected_sum += expected[b];
    }
    x[position] = held;
    for (size_t b = 0; b < CHANGE_STATES; b++)
        assert_close(actual[b] / actual_sum, expected[b] / expected_sum, 2e-3);
}

TEST(updates_agree_with_direct_algebra_at_any_rank_and_instruction_set)
{
    const size_t rank[] = {1, 7, 12, 21, 37, 64};
    double truth[BASE_EPOCHS];
    synthetic_bottleneck(-1.5, truth);
    for (isa_t isa = ISA_BASELINE; isa <= isa_get_best(); isa++) {
        for (size_t i = 0; i < COUNT_OF(rank); i++) {
            gaussian_likelihood_t summary =
                synthetic_summary(truth, rank[i], i % 2 ? 0.005 : 0.1, i);
            model_t model = changepoints_init(&prior, &summary, isa);
            rng_t rng = rng_stream(i, 0);
            uint8_t x[CHANGE_MAX_POSITIONS];
            model.draw(model.context, x, &rng);
            double energy = model_sweep(&model, MOVE_GIBBS, 0.6, 20, x, &rng);
            assert_close(energy, compute_reference_energy(&summary, x), 1e-3);
            for (size_t position = i; position < model.length; position += 5)
                check_conditional(&model, &summary, x, position);
        }
    }
}

static double compute_fraction(const double amount[CHANGE_STATES], size_t state)
{
    return amount[state] / (amount[0] + amount[1] + amount[2] + amount[3]);
}

TEST(draws_have_the_dirichlet_mean)
{
    constexpr int DRAWS = 4000;
    gaussian_likelihood_t summary = synthetic_summary((double[BASE_EPOCHS]){}, 4, 1, 0);
    model_t model = changepoints_init(&prior, &summary, isa_get_best());
    rng_t rng = rng_stream(1, 0);
    double sfs[CHANGE_FAMILIES][CHANGE_STATES] = {{}};
    for (int d = 0; d < DRAWS; d++) {
        uint8_t x[CHANGE_MAX_POSITIONS];
        model.draw(model.context, x, &rng);
        for (size_t p = 0; p < model.length; p++)
            sfs[prior.family_of[p]][x[p]]++;
    }
    for (size_t f = 0; f < CHANGE_FAMILIES; f++) {
        const double *alpha = prior.family[f].concentration;
        for (size_t b = 0; b < CHANGE_STATES; b++)
            assert_close(compute_fraction(sfs[f], b), compute_fraction(alpha, b), 0.008);
    }
}

TEST(the_ladder_gives_the_evidence_that_simple_monte_carlo_does)
{
    constexpr int DRAWS = 100000;
    constexpr int SAMPLES = 200;
    constexpr int SEEDS = 24;
    double truth[BASE_EPOCHS], mean = 0, ln_z = 0;
    synthetic_bottleneck(-1.5, truth);
    gaussian_likelihood_t summary = synthetic_summary(truth, 12, 0.15, 1);
    model_t model = changepoints_init(&prior, &summary, isa_get_best());
    rng_t rng = rng_stream(1, 0);
    for (int d = 0; d < DRAWS; d++) {
        uint8_t x[CHANGE_MAX_POSITIONS];
        model.draw(model.context, x, &rng);
        mean += exp(-model_sweep(&model, MOVE_GIBBS, 0, 0, x, &rng)) / DRAWS;
    }
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        static tempering_report_t report;
        static uint8_t sample[SAMPLES * CHANGE_MAX_POSITIONS];
        error_info_t error;
        assert_ok(tempering_run(&report, sample, SAMPLES, &model, &(tempering_settings_t){}, seed,
                                nullptr, &error),
                  &error);
        ln_z += report.ln_z / SEEDS;
    }
    assert_close(ln_z, log(mean), 0.15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(updates_agree_with_direct_algebra_at_any_rank_and_instruction_set),
        cmocka_unit_test(draws_have_the_dirichlet_mean),
        cmocka_unit_test(the_ladder_gives_the_evidence_that_simple_monte_carlo_does),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
