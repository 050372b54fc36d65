#include "spec/document.h"
#include "stages/history.h"
#include "support/check.h"

/* Curves N = t^power, with powers evenly spread over (-0.25, 0.75). */
static json_t *power_laws(size_t count)
{
    double generations[BASE_EPOCHS], size[BASE_EPOCHS];
    json_t *draws = json_array();
    for (size_t k = 0; k < BASE_EPOCHS; k++)
        generations[k] = 10 * pow(1.2, (double)k);
    for (size_t d = 0; d < count; d++) {
        for (size_t k = 0; k < BASE_EPOCHS; k++)
            size[k] = pow(generations[k], ((double)d + 0.5) / (double)count - 0.25);
        document_append(&draws, document_from_numbers(size, BASE_EPOCHS));
    }
    return json_pack("{so so}", "generations", document_from_numbers(generations, BASE_EPOCHS),
                     "draws", draws);
}

static double compared(const json_t *history, double first_gen, double second_gen, const char *key)
{
    json_t *comparison;
    error_info_t error;
    assert_ok(history_compare(&comparison, history, first_gen, second_gen, &error), &error);
    double value = json_number_value(json_object_get(comparison, key));
    json_decref(comparison);
    return value;
}

TEST(a_comparison_reads_the_draws_log_log_in_either_order)
{
    json_t *history = power_laws(100);
    assert_close(compared(history, 100, 1600, "fell"), 0.75, 1e-12);
    assert_close(compared(history, 1600, 100, "rose"), 0.25, 1e-12);
    assert_close(compared(history, 100, 1600, "fold"), 0.5, 1e-9);
    assert_close(compared(history, 0, 160, "fold"), 0.5,
                 1e-9); /* constant before its first point */
    json_decref(history);

    /* The eighth of 30 powers is 0, and that draw neither falls nor rises. */
    history = power_laws(30);
    assert_close(compared(history, 100, 1600, "fell") + compared(history, 100, 1600, "rose"),
                 29.0 / 30, 1e-12);
    json_decref(history);
}

TEST(bad_times_and_damaged_results_are_refused)
{
    json_t *history = power_laws(100), *comparison;
    error_info_t error;
    const double bad[] = {100, -1, NAN, INFINITY};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_refused(history_compare(&comparison, history, 100, bad[i], &error), ERR_INPUT,
                       &error, "two different times");
    assert_refused(history_compare(&comparison, history, 1, 5, &error), ERR_INPUT, &error,
                   "beyond the curve");
    json_array_clear(json_array_get(json_object_get(history, "draws"), 7));
    assert_refused(history_compare(&comparison, history, 1, 99, &error), ERR_INPUT, &error,
                   "draws[7]");
    json_object_del(history, "generations");
    assert_refused(history_compare(&comparison, history, 1, 99, &error), ERR_INPUT, &error,
                   "damaged");
    json_decref(history);

    history = power_laws(5);
    assert_refused(history_compare(&comparison, history, 1, 99, &error), ERR_INPUT, &error,
                   "more draws");
    json_decref(history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_comparison_reads_the_draws_log_log_in_either_order),
        cmocka_unit_test(bad_times_and_damaged_results_are_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
