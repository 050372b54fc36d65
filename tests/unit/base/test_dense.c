#include "base/dense.h"
#include "base/rng.h"
#include "support/check.h"

static constexpr size_t MAX_SIZE = 100;

/* The sizes fall on both sides of the kernel's limits and of its tile edges. */
TEST(products_of_any_shape_match_the_plain_sums)
{
    static double a[MAX_SIZE * MAX_SIZE], b[MAX_SIZE * MAX_SIZE], actual[MAX_SIZE * MAX_SIZE + 1];
    rng_t rng = rng_stream(1, 0);
    for (size_t i = 0; i < MAX_SIZE * MAX_SIZE; i++) {
        a[i] = rng_normal(&rng);
        b[i] = rng_normal(&rng);
    }
    for (int trial = 0; trial < 60; trial++) {
        dense_order_t order = (dense_order_t)(trial % 3);
        size_t rows = 1 + rng_below(&rng, 10), columns = 1 + rng_below(&rng, MAX_SIZE);
        size_t inner = rng_below(&rng, MAX_SIZE + 1);
        actual[rows * columns] = 7;
        dense_product(order, rows, columns, inner, a, b, actual);
        assert_close(actual[rows * columns], 7, 0);
        for (size_t i = 0; i < rows; i++) {
            for (size_t j = 0; j < columns; j++) {
                double expected = 0;
                for (size_t k = 0; k < inner; k++)
                    expected += a[order == DENSE_AT_B ? k * rows + i : i * inner + k] *
                                b[order == DENSE_A_BT ? j * inner + k : k * columns + j];
                assert_close(actual[i * columns + j], expected, 1e-12);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_of_any_shape_match_the_plain_sums),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
