#include "demography/sample_ages.h"
#include "support/check.h"

static constexpr double AGE_GEN = 1500;

static double get_true_size(double t_gen)
{
    return 1e4 * pow(t_gen / 1e4, 0.3);
}

/* Measures every epoch of N(age + t) to 1%. */
static void init_likelihood(gaussian_likelihood_t *self, double heterozygosity, double age_gen)
{
    *self = (gaussian_likelihood_t){.rank = BASE_EPOCHS};
    grid_init(&self->grid, heterozygosity, 1.25e-8, 1e-3, BASE_EPOCHS);
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        double size = get_true_size(age_gen + self->grid.middle[k] * self->grid.unit_gen);
        self->basis[k * BASE_EPOCHS + k] = 100;
        self->target[k] = 100 * log(2 * size / self->grid.unit_gen);
    }
}

static void assert_true_sizes(const gaussian_likelihood_t *summary, double from_gen)
{
    for (size_t k = 0; k + 3 < BASE_EPOCHS; k++) {
        double t_gen = summary->grid.middle[k] * summary->grid.unit_gen;
        if (t_gen > from_gen)
            assert_close(summary->centre[k], log(2 * get_true_size(t_gen) / summary->grid.unit_gen),
                         0.03);
    }
}

TEST(age_classes_with_different_units_agree_on_one_history)
{
    static gaussian_likelihood_t modern, ancient, combined;
    init_likelihood(&modern, 5e-4, 0);
    init_likelihood(&ancient, 8e-4, AGE_GEN);
    error_info_t error;
    assert_ok(sample_ages_combine(
                  &combined, (dated_likelihood_t[]){{0, &modern}, {AGE_GEN, &ancient}}, 2, &error),
              &error);
    assert_true_sizes(&combined, 0);
}

TEST(ancient_samples_say_nothing_about_later_times)
{
    static gaussian_likelihood_t ancient, combined;
    init_likelihood(&ancient, 8e-4, AGE_GEN);
    error_info_t error;
    assert_ok(sample_ages_combine(&combined, &(dated_likelihood_t){AGE_GEN, &ancient}, 1, &error),
              &error);
    assert_true_sizes(&combined, AGE_GEN);
    for (size_t k = 0; combined.grid.edge[k + 1] * combined.grid.unit_gen < AGE_GEN; k++)
        for (size_t row = 0; row < combined.rank; row++)
            assert_close(combined.basis[row * BASE_EPOCHS + k], 0, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(age_classes_with_different_units_agree_on_one_history),
        cmocka_unit_test(ancient_samples_say_nothing_about_later_times),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
