#include "genealogy/branch.h"
#include "sample.h"

/* Follows one lineage until it joins another. */
static double simulate_branch(size_t n, const history_t *history, rng_t *rng)
{
    double hazard = 0;
    for (size_t k = n;; k--) {
        hazard += 2 * rng_exponential(rng) / (double)(k * (k - 1));
        if (rng_uniform(rng) < 2 / (double)k)
            break;
    }
    size_t epoch = 0;
    for (; epoch + 1 < BASE_EPOCHS; epoch++) {
        double epoch_hazard =
            (history->start_gen[epoch + 1] - history->start_gen[epoch]) / 2 / history->size[epoch];
        if (hazard < epoch_hazard)
            break;
        hazard -= epoch_hazard;
    }
    return history->start_gen[epoch] + 2 * history->size[epoch] * hazard;
}

TEST(at_constant_size_the_mean_is_4N_over_n)
{
    const history_t history = sample_create_history(1e4);
    for (size_t n = 2; n <= 256; n *= 2)
        assert_close(branch_compute_mean_gen(n, &history), 4e4 / (double)n, 1e-6);
}

static void check_against_simulation(size_t n)
{
    constexpr int DRAWS = 40000;
    const history_t history = sample_create_history(2000);
    const double unit = branch_compute_mean_gen(n, &history);
    const branch_bins_t bins = branch_create_bins(n, &history, unit);
    rng_t rng = rng_stream(1, n);
    double mean = 0, fraction[BRANCH_BINS] = {};
    for (int k = 0; k < DRAWS; k++) {
        double t = simulate_branch(n, &history, &rng) / unit;
        mean += t / DRAWS;
        fraction[(int)fmin(fmax((log(t) - bins.ln_lowest) / bins.ln_width, 0), BRANCH_BINS - 1)]++;
    }
    assert_close(mean, 1, 0.06);
    for (int b = 0; b < BRANCH_BINS; b++)
        assert_close(bins.mass[b], fraction[b] / DRAWS, 4 * sqrtf(bins.mass[b] / DRAWS) + 1e-4);
}

TEST(bins_match_a_simulated_coalescent_through_a_bottleneck)
{
    check_against_simulation(4);
    check_against_simulation(20);
    check_against_simulation(200);
}

TEST(the_tabulated_density_integrates_to_one)
{
    const history_t history = sample_create_history(1e4);
    for (size_t n = 4; n <= 256; n *= 4) {
        const branch_prior_t prior =
            branch_create_prior(n, &history, branch_compute_mean_gen(n, &history));
        double total = 0;
        for (int knot = 0; knot < BRANCH_KNOTS; knot++) {
            double ln_t = BRANCH_LOWEST_KNOT + (double)knot / BRANCH_KNOTS_PER_UNIT;
            total += exp(prior.smooth[knot] - prior.jump[0] + ln_t) / BRANCH_KNOTS_PER_UNIT;
        }
        assert_close(total, 1, 2e-3);
        assert_close(prior.ln_mean, 0, 1e-6);
    }
}

static double sum_weighted_fields(const branch_prior_t *weight, const history_t *history)
{
    const branch_prior_t prior = branch_create_prior(20, history, 2000);
    double sum = (double)weight->ln_mean * prior.ln_mean;
    for (int k = 0; k < BRANCH_KNOTS; k++)
        sum += (double)weight->smooth[k] * prior.smooth[k];
    for (int k = 0; k < BASE_EPOCHS; k++)
        sum += (double)weight->jump[k] * prior.jump[k];
    return sum;
}

TEST(the_gradient_by_each_epoch_matches_finite_differences)
{
    const history_t history = sample_create_history(2000);
    rng_t rng = rng_stream(2, 0);
    branch_prior_t weight = {.ln_mean = 30};
    for (int k = 0; k < 220; k++)
        weight.smooth[k] = (float)rng_uniform(&rng) / 10;
    for (int k = 0; k < BASE_EPOCHS; k++)
        weight.jump[k] = (float)rng_normal(&rng);
    double gradient[BASE_EPOCHS];
    branch_prior_backward(20, &history, 2000, &weight, gradient);
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        history_t above = history, below = history;
        above.size[k] *= exp(0.01);
        below.size[k] *= exp(-0.01);
        assert_close(gradient[k],
                     (sum_weighted_fields(&weight, &above) - sum_weighted_fields(&weight, &below)) /
                         0.02,
                     1e-3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_constant_size_the_mean_is_4N_over_n),
        cmocka_unit_test(bins_match_a_simulated_coalescent_through_a_bottleneck),
        cmocka_unit_test(the_tabulated_density_integrates_to_one),
        cmocka_unit_test(the_gradient_by_each_epoch_matches_finite_differences),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
