#include "coalescent/history.h"
#include "support/check.h"

TEST(x_of_zero_is_the_size_that_gives_the_heterozygosity)
{
    grid_t grid;
    grid_init(&grid, 4 * 1e4 * 1e-8, 1e-8, 1e-3, BASE_EPOCHS);
    history_t history = grid_make_history(&grid, (double[BASE_EPOCHS]){});
    assert_close(history.size[17], 1e4, 1e-8);
    assert_close(history.start_gen[1], 20, 1e-10);
    assert_close(history.start_gen[BASE_EPOCHS - 1], 15 * 2e4, 1e-6);
    assert_close(history_compute_hazard(&history, 5e4), 2.5, 1e-12);
    assert_close(history_compute_hazard(&history, 1e6), 50, 1e-10);
}

TEST(epoch_contains_its_start_and_its_middle)
{
    grid_t grid;
    grid_init(&grid, 1e-3, 1e-8, 1e-4, BASE_EPOCHS);
    history_t history = grid_make_history(&grid, (double[BASE_EPOCHS]){});
    for (size_t k = 0; k < BASE_EPOCHS; k++) {
        assert_int_equal(history_find_epoch(&history, history.start_gen[k]), k);
        assert_int_equal(history_find_epoch(&history, grid.middle[k] * grid.unit_gen), k);
    }
}

TEST(extension_reaches_one_generation_and_keeps_the_older_edges)
{
    double mutation_rates[] = {6e-9, 3e-9, 1e-10};
    for (size_t i = 0; i < 3; i++) {
        grid_t base, extended;
        grid_init(&base, 0.01, mutation_rates[i], 1e-3, BASE_EPOCHS);
        extended = base;
        grid_extend_to_present(&extended);
        assert_close(extended.edge[1] * extended.unit_gen, 1.2, 0.1);
        size_t added = extended.epoch_count - BASE_EPOCHS;
        if (i == 2)
            assert_int_equal(extended.epoch_count, MAX_EPOCHS);
        for (size_t k = 1; k < BASE_EPOCHS && i < 2; k++)
            assert_close(extended.edge[added + k] / base.edge[k], 1, 1e-12);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x_of_zero_is_the_size_that_gives_the_heterozygosity),
        cmocka_unit_test(epoch_contains_its_start_and_its_middle),
        cmocka_unit_test(extension_reaches_one_generation_and_keeps_the_older_edges),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
