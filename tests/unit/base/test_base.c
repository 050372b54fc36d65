#include <sched.h>
#include <stdlib.h>

#include "base/findings.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/parallel.h"
#include "base/pipeline.h"
#include "base/rng.h"
#include "support/check.h"

TEST(a_message_is_one_line_of_valid_utf8)
{
    error_info_t error;
    assert_int_equal(set_error(&error, ERR_INPUT, "%s", "Zo\xc3\xab\n\xff\xed\xa0\x80 \xe2\x82"),
                     ERR_INPUT);
    assert_string_equal(error.message, "Zo\xc3\xab?????"
                                       " ??");
}

TEST(error_message_may_quote_previous_message)
{
    error_info_t error;
    error_info_set(&error, "region", "no such contig");
    error_info_set(&error, error.field, "a.vcf: %s", error.message);
    assert_string_equal(error.message, "a.vcf: no such contig");
    assert_string_equal(error.field, "region");
}

TEST(a_finding_is_listed_once)
{
    findings_t findings = {};
    for (int i = 0; i < 3; i++)
        findings_add(&findings, "gap", "%d gaps", i / 2);
    assert_int_equal(findings.count, 2);
    assert_string_equal(findings_find(&findings, "gap")->message, "0 gaps");
    assert_null(findings_find(&findings, "other"));
    findings_free(&findings);
}

TEST(findings_grow_and_record_their_population)
{
    findings_t source = {}, merged = {};
    for (int i = 0; i < 500; i++)
        findings_add(&source, "gap", "%d gaps", i);
    findings_append(&merged, &source, "north");
    findings_append(&merged, &source, "south");
    assert_int_equal(merged.count, 1000);
    assert_string_equal(merged.item[499].population, "north");
    assert_string_equal(merged.item[999].population, "south");
    assert_string_equal(merged.item[999].message, "499 gaps");
    findings_free(&source);
    findings_free(&merged);
}

TEST(an_arena_aligns_and_refuses_overflow)
{
    arena_t arena = {};
    double *values = arena_array(&arena, double, 3);
    assert_int_equal((uintptr_t)values % 64, 0);
    assert_close(values[2], 0, 0);
    assert_null(arena_alloc(&arena, SIZE_MAX / 2, 4));
    assert_true(arena.failed);
    arena_free(&arena);
}

TEST(an_array_keeps_its_items_as_it_grows)
{
    size_t *items = nullptr, capacity = 0, sum = 0, count = 0;
    for (; count < 1000 && array_reserve(&items, &capacity, count + 1); count++)
        items[count] = count;
    for (size_t i = 0; i < count; i++)
        sum += items[i];
    free(items);
    assert_int_equal(sum, 999 * 1000 / 2);
}

TEST(random_draws_match_distribution_moments)
{
    constexpr int DRAWS = 200000;
    rng_t rng = rng_stream(1, 2);
    double normal = 0, square = 0, exponential = 0, chosen[3] = {};
    for (int i = 0; i < DRAWS; i++) {
        double z = rng_normal(&rng);
        normal += z / DRAWS;
        square += z * z / DRAWS;
        exponential += rng_exponential(&rng) / DRAWS;
        chosen[rng_choose(&rng, (double[]){1, 0, 3}, 3)] += 1.0 / DRAWS;
    }
    assert_close(normal, 0, 0.01);
    assert_close(square, 1, 0.015);
    assert_close(exponential, 1, 0.01);
    assert_close(chosen[0], 0.25, 0.005);
    assert_close(chosen[1], 0, 0);
}

static void count_visit(void *visits, size_t index, size_t worker)
{
    ((int *)visits)[index] += worker < 5 ? 1 : 100;
}

TEST(a_parallel_loop_visits_each_index_once)
{
    int visits[1000] = {};
    parallel_for(5, COUNT_OF(visits), count_visit, visits);
    for (size_t i = 0; i < COUNT_OF(visits); i++)
        assert_int_equal(visits[i], 1);
}

typedef struct {
    size_t taken, given, refused, misplaced;
    size_t line_batch[PIPELINE_MAX_SLOTS];
} numbers_t;

static bool take_number(void *context, size_t slot)
{
    numbers_t *self = context;
    self->line_batch[slot] = self->taken++;
    return self->taken < 5000;
}

static void square_number(void *context, size_t slot)
{
    size_t *number = &((numbers_t *)context)->line_batch[slot];
    if (*number % 7 == 0)
        sched_yield();
    *number *= *number;
}

static bool give_number(void *context, size_t slot)
{
    numbers_t *self = context;
    self->misplaced += self->line_batch[slot] != self->given * self->given;
    return self->given++ != self->refused;
}

TEST(pipeline_delivers_in_order_until_stopped)
{
    for (size_t threads = 0; threads < 70; threads = 2 * threads + 1)
        for (size_t refused = 0; refused <= 6000; refused += 3000) {
            numbers_t numbers = {.refused = refused};
            pipeline_run(&(pipeline_t){take_number, square_number, give_number, &numbers}, threads);
            assert_int_equal(numbers.given, min_size(refused + 1, 5000));
            assert_int_equal(numbers.misplaced, 0);
            assert_true(numbers.taken <= numbers.given + pipeline_slots(threads));
        }
}

static bool always_cancel(void *context)
{
    return context == nullptr;
}

TEST(progress_reports_a_cancellation)
{
    error_info_t error;
    assert_ok(monitor_progress(nullptr, "fit", 0, &error), &error);
    monitor_t monitor = {.cancelled = always_cancel};
    assert_refused(monitor_progress(&monitor, "fit", 0, &error), ERR_CANCELLED, &error,
                   "cancelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_one_line_of_valid_utf8),
        cmocka_unit_test(error_message_may_quote_previous_message),
        cmocka_unit_test(a_finding_is_listed_once),
        cmocka_unit_test(findings_grow_and_record_their_population),
        cmocka_unit_test(an_arena_aligns_and_refuses_overflow),
        cmocka_unit_test(an_array_keeps_its_items_as_it_grows),
        cmocka_unit_test(random_draws_match_distribution_moments),
        cmocka_unit_test(a_parallel_loop_visits_each_index_once),
        cmocka_unit_test(pipeline_delivers_in_order_until_stopped),
        cmocka_unit_test(progress_reports_a_cancellation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
