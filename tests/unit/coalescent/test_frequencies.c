#include "coalescent/frequencies.h"
#include "support/check.h"
#include "support/history.h"

static constexpr int MAX_HAPLOTYPES = 600;

TEST(a_constant_size_gives_one_over_the_count)
{
    grid_t grid;
    grid_init(&grid, 1e-3, 1e-8, 1e-3, BASE_EPOCHS);
    double time[MAX_HAPLOTYPES + 1], slope[BASE_EPOCHS];
    for (size_t j = 2; j <= MAX_HAPLOTYPES; j++)
        time[j] = frequencies_first_coalescence(&grid, (double[BASE_EPOCHS]){}, j, slope);
    for (size_t n = 2; n <= MAX_HAPLOTYPES; n = 3 * n - 1) {
        for (size_t count = 1; count < n; count++) {
            double weight[MAX_HAPLOTYPES + 1] = {}, expected = 0;
            frequencies_add_weights(n, count, weight);
            for (size_t j = 2; j <= n; j++)
                expected += weight[j] * time[j];
            assert_close(expected * (double)count, 1, 1e-9);
        }
    }
}

TEST(slopes_match_finite_differences)
{
    grid_t grid;
    grid_init(&grid, 1e-3, 1e-8, 1e-3, BASE_EPOCHS);
    rng_t rng = rng_stream(1, 0);
    double x[PARAMETERS], slope[BASE_EPOCHS], unused[BASE_EPOCHS];
    random_parameters(&rng, x);
    for (size_t lineages = 2; lineages < MAX_HAPLOTYPES; lineages *= 3) {
        double time = frequencies_first_coalescence(&grid, x, lineages, slope);
        for (size_t k = 0; k < BASE_EPOCHS; k++) {
            x[k] += 1e-6;
            double moved = frequencies_first_coalescence(&grid, x, lineages, unused);
            x[k] -= 1e-6;
            assert_close(slope[k], (moved - time) / 1e-6, 1e-5 * time);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_size_gives_one_over_the_count),
        cmocka_unit_test(slopes_match_finite_differences),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
