#include "service/queue.h"

#include "support/check.h"

static constexpr int QUICK = 1;
static constexpr int LONG = 100;

static arena_t arena;
static queue_t queue;

static void reset_queue(size_t slots)
{
    queue = (queue_t){.slots = slots};
    arena_free(&arena);
}

/* The id's first letter is the owner. */
static task_t *add_task(const char *id, double cpu_seconds)
{
    task_t *task = arena_array(&arena, task_t, 1);
    *task = (task_t){.id = store_id_from_text(id),
                     .owner.name = {id[0]},
                     .cost.cpu_seconds = cpu_seconds,
                     .location = TASK_WAITING};
    queue_add(&queue, task);
    return task;
}

static task_t *expect_next(const char *id)
{
    task_t *task = queue_take(&queue, 0);
    assert_string_equal(task != nullptr ? task->id.text : "none", id);
    return task;
}

TEST(users_take_turns_and_positions_predict_the_order)
{
    reset_queue(1);
    const char *arrivals[] = {"a1", "a2", "a3", "b1", "b2", "c1"};
    const char *order[] = {"a1", "b1", "c1", "a2", "b2", "a3"};
    for (size_t i = 0; i < COUNT_OF(arrivals); i++)
        add_task(arrivals[i], QUICK);
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        size_t position = 0;
        assert_non_null(queue_find(&queue, order[i], &position));
        assert_int_equal(position, i + 1);
    }
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        task_t *task = expect_next(order[i]);
        expect_next("none");
        queue_remove(&queue, task);
    }
}

TEST(submitting_one_job_at_a_time_starves_nobody)
{
    reset_queue(1);
    add_task("a1", QUICK);
    add_task("a2", QUICK);
    add_task("a3", QUICK);
    queue_remove(&queue, expect_next("a1"));
    add_task("b1", QUICK);
    queue_remove(&queue, expect_next("a2"));
    queue_remove(&queue, expect_next("b1"));
    add_task("b2", QUICK);
    queue_remove(&queue, expect_next("a3"));
    expect_next("b2");
}

TEST(one_quick_job_runs_beside_long_ones)
{
    reset_queue(1);
    add_task("a1", LONG);
    add_task("a2", LONG);
    add_task("a3", QUICK);
    add_task("a4", QUICK);
    expect_next("a1");
    task_t *quick = expect_next("a3");
    expect_next("none");
    queue_remove(&queue, quick);
    expect_next("a4");
}

TEST(a_quick_job_is_overdue_only_in_the_quick_slot)
{
    reset_queue(1);
    add_task("a1", QUICK);
    add_task("b1", QUICK);
    add_task("c1", QUICK);
    expect_next("a1");
    assert_null(queue_find_overdue(&queue, QUEUE_QUICK_TIMEOUT_S));
    expect_next("none");
    assert_null(queue_find_overdue(&queue, QUEUE_QUICK_TIMEOUT_S + 1)); /* now counts as long */
    task_t *in_quick_slot = expect_next("b1");
    assert_ptr_equal(queue_find_overdue(&queue, QUEUE_QUICK_TIMEOUT_S + 1), in_quick_slot);
    expect_next("none");
    in_quick_slot->location = TASK_WAITING;
    expect_next("c1");
}

TEST(interrupted_jobs_never_run_together)
{
    reset_queue(4);
    add_task("a1", QUICK)->was_interrupted = true;
    add_task("a2", QUICK)->was_interrupted = true;
    add_task("a3", QUICK);
    task_t *first = expect_next("a1");
    expect_next("a3");
    expect_next("none");
    queue_remove(&queue, first);
    expect_next("a2");
}

TEST(cores_are_divided_among_runnable_jobs)
{
    reset_queue(4);
    add_task("a1", LONG);
    expect_next("a1");
    assert_int_equal(queue_choose_threads(&queue, 0, 16), 16);
    add_task("b1", LONG);
    assert_int_equal(queue_choose_threads(&queue, 0, 16), 8);
    for (size_t i = 0; i < 6; i++)
        add_task("c1", LONG);
    assert_int_equal(queue_choose_threads(&queue, 0, 16), 4);
    assert_int_equal(queue_choose_threads(&queue, 0, 2), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_take_turns_and_positions_predict_the_order),
        cmocka_unit_test(submitting_one_job_at_a_time_starves_nobody),
        cmocka_unit_test(one_quick_job_runs_beside_long_ones),
        cmocka_unit_test(a_quick_job_is_overdue_only_in_the_quick_slot),
        cmocka_unit_test(interrupted_jobs_never_run_together),
        cmocka_unit_test(cores_are_divided_among_runnable_jobs),
    };
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    arena_free(&arena);
    return failures;
}
