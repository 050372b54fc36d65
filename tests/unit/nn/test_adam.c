#include "nn/adam.h"
#include "support/check.h"

TEST(first_step_equals_group_learning_rate)
{
    arena_t arena = {};
    adam_t adam = adam_make(&arena, 3);
    const adam_group_t group[] = {{0, 2, 0.1F, 1}, {2, 1, 0.01F, 1}};
    float value[3] = {};
    assert_true(adam_step(&adam, group, 2, 0.5F, (float[]){30, -40, 0.2F}, value));
    assert_close(value[0], 0.05, 1e-6);
    assert_close(value[1], -0.05, 1e-6);
    assert_close(value[2], 0.005, 1e-6);
    assert_close(adam.mean[0], 0.1 * 30 / 50, 1e-6); /* clipped to a norm of 1 */
    assert_close(adam.mean[2], 0.1 * 0.2, 1e-6);
    arena_free(&arena);
}

TEST(adam_maximizes_ill_conditioned_quadratic)
{
    arena_t arena = {};
    adam_t adam = adam_make(&arena, 2);
    float x[2] = {};
    for (int step = 0; step < 500; step++) {
        const float gradient[] = {100 * (1 - x[0]), 0.01F * (-2 - x[1])};
        adam_step(&adam, &(adam_group_t){0, 2, 0.05F, 1e3F}, 1, 1 - step / 500.0F, gradient, x);
    }
    assert_close(x[0], 1, 1e-3);
    assert_close(x[1], -2, 1e-3);
    arena_free(&arena);
}

TEST(a_gradient_that_is_not_finite_changes_nothing)
{
    arena_t arena = {};
    adam_t adam = adam_make(&arena, 2);
    const adam_group_t group[] = {{0, 1, 1, 1}, {1, 1, 1, 1}};
    float value[2] = {3, 4};
    assert_false(adam_step(&adam, group, 2, 1, (float[]){1, NAN}, value));
    assert_close(value[0], 3, 0);
    assert_close(value[1], 4, 0);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_step_equals_group_learning_rate),
        cmocka_unit_test(adam_maximizes_ill_conditioned_quadratic),
        cmocka_unit_test(a_gradient_that_is_not_finite_changes_nothing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
