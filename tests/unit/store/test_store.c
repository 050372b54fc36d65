#include <unistd.h>

#include "scratch.h"
#include "store/jobs.h"
#include "store/recovery.h"
#include "store/results.h"

static error_info_t error;
static store_t store;
static recovery_report_t report;
static const user_t admin = {USERS_FIRST_ADMIN, true};

static void open_store(void **state)
{
    assert_ok(store_open(&store, *state, STORE_OWNER, &error), &error);
    assert_ok(recovery_run(&store, &report, &error), &error);
    assert_ok(users_bootstrap(&store, &error), &error);
}

static store_id_t start_job(void)
{
    json_t *spec = json_pack("{ss}", "kind", "fit"), *none = json_array();
    new_job_t job = {store_new_id(), admin, "job", .spec = spec, .datasets = none, .inputs = none};
    bool added = false;
    assert_ok(jobs_add(&store, &job, &added, &error), &error);
    assert_true(added);
    assert_ok(jobs_start(&store, job.id.text, &error), &error);
    json_decref(spec);
    json_decref(none);
    return job.id;
}

static void assert_state(store_id_t id, const char *state)
{
    json_t *job = nullptr;
    assert_ok(catalogue_get(&store, &jobs_catalogue, &admin, id.text, &job, &error), &error);
    assert_string_equal(row_get_text(job, "state"), state);
    json_decref(job);
}

static json_t *make_small_result(void)
{
    return json_loads(
        "{\"history\": {\"form\": \"gp\", \"generations\": [0.1, 2e4],"
        "  \"median\": [1.0, 0.30000000000000004], \"lower\": [0.5, 0.2],"
        "  \"upper\": [2.0, 0.4], \"draws\": [[1.5, 0.25]]},"
        " \"trace\": [{\"stage\": \"fit\", \"step\": 0, \"elbo\": -3.0, \"prior\": 1.5},"
        "  {\"stage\": \"fit\", \"step\": 1, \"elbo\": null}], \"version\": \"1\"}",
        0, nullptr);
}

TEST(a_result_comes_back_from_its_rows_to_the_last_bit_and_in_order)
{
    open_store(state);
    store_id_t id = start_job();
    json_t *put = make_small_result(), *actual = nullptr;
    assert_ok(jobs_succeed(&store, id.text, put, "", &error), &error);
    assert_ok(results_get(&store, id.text, &actual, &error), &error);
    char *put_text = json_dumps(put, 0), *actual_text = json_dumps(actual, 0);
    assert_string_equal(actual_text, put_text);
    free(put_text);
    free(actual_text);
    json_decref(put);
    json_decref(actual);
    store_close(&store);
}

TEST(a_cancelled_job_stays_cancelled_when_its_worker_finishes)
{
    open_store(state);
    store_id_t id = start_job();
    path_t table = store_make_scratch_path(&store);
    json_t *result = make_small_result(), *actual = nullptr;
    assert_ok(files_write(table.text, "rows", &error), &error);
    assert_ok(jobs_abort(&store, id.text, nullptr, nullptr, &error), &error);
    assert_ok(jobs_succeed(&store, id.text, result, table.text, &error), &error);
    assert_state(id, "cancelled");
    assert_refused(results_get(&store, id.text, &actual, &error), ERR_INPUT, &error, "no result");
    assert_int_not_equal(access(store_get_path(&store, STORE_TABLES, id.text).text, F_OK), 0);
    json_decref(result);
    store_close(&store);
}

TEST(only_crashes_count_against_a_job)
{
    open_store(state);
    store_id_t id = start_job();
    const bool crashed[] = {false, true, false, false};
    for (size_t i = 0; i < COUNT_OF(crashed); i++) {
        assert_ok(jobs_requeue(&store, crashed[i], &error), &error);
        assert_state(id, "queued");
        assert_ok(jobs_start(&store, id.text, &error), &error);
    }
    assert_ok(jobs_requeue(&store, true, &error), &error);
    assert_state(id, "failed");
    store_close(&store);
}

TEST(recovery_quarantines_only_files_without_rows)
{
    open_store(state);
    store_id_t id = start_job();
    path_t table = store_make_scratch_path(&store);
    json_t *result = make_small_result();
    assert_ok(files_write(table.text, "rows", &error), &error);
    assert_ok(jobs_succeed(&store, id.text, result, table.text, &error), &error);
    json_decref(result);
    const char *subdirectories[] = {STORE_DATASETS, STORE_TABLES, STORE_SCRATCH};
    for (size_t i = 0; i < COUNT_OF(subdirectories); i++)
        assert_ok(files_write(store_get_path(&store, subdirectories[i], "stray").text, "x", &error),
                  &error);
    store_close(&store);

    open_store(state);
    for (size_t i = 0; i < COUNT_OF(subdirectories); i++)
        assert_int_not_equal(access(store_get_path(&store, subdirectories[i], "stray").text, F_OK),
                             0);
    assert_int_equal(access(store_get_path(&store, STORE_TABLES, id.text).text, F_OK), 0);
    assert_int_equal(report.quarantined_count, 2);
    assert_int_equal(access(store_get_path(&store, STORE_QUARANTINE, "tables/stray").text, F_OK),
                     0);
    store_close(&store);
}

TEST(recovery_completes_a_committed_deletion)
{
    open_store(state);
    path_t path = store_get_path(&store, STORE_DATASETS, "deleted");
    assert_ok(files_write(path.text, "x", &error), &error);
    transaction_t t = store_begin(&store, TRANSACTION_WRITE, &error);
    sql_run(&t, "INSERT INTO removals VALUES ('datasets', 'deleted')", SQL_NO_VALUES);
    assert_ok(transaction_end(&t), &error);
    store_close(&store);

    open_store(state);
    assert_int_not_equal(access(path.text, F_OK), 0);
    assert_int_equal(report.quarantined_count, 0);
    store_close(&store);
}

TEST(a_directory_with_foreign_subdirectories_is_rejected_unchanged)
{
    path_t subdirectory = path_join(*state, STORE_DATASETS),
           file = path_join(subdirectory.text, "mine.vcf");
    assert_ok(files_make_directory(subdirectory.text, &error), &error);
    assert_ok(files_write(file.text, "x", &error), &error);
    assert_refused(store_open(&store, *state, STORE_OWNER, &error), ERR_INPUT, &error,
                   "empty state");
    assert_int_equal(access(file.text, F_OK), 0);
    store_close(&store);
}

TEST(an_expired_link_logs_nobody_in)
{
    open_store(state);
    credential_t link, session;
    user_t user;
    assert_ok(credentials_issue(&store, admin.name, CREDENTIAL_LINK, "", nullptr, &link, &error),
              &error);
    transaction_t t = store_begin(&store, TRANSACTION_WRITE, &error);
    assert_true(sql_run(&t,
                        "UPDATE credentials SET expires_at = " SQL_TIME(
                            "'-1 seconds'") " WHERE expires_at > " SQL_NOW,
                        SQL_NO_VALUES));
    assert_ok(transaction_end(&t), &error);
    assert_ok(credentials_log_in(&store, CREDENTIAL_LINK, link.secret, &user, &session, &error),
              &error);
    assert_string_equal(user.name, "");
    store_close(&store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_result_comes_back_from_its_rows_to_the_last_bit_and_in_order),
        SCRATCH_TEST(a_cancelled_job_stays_cancelled_when_its_worker_finishes),
        SCRATCH_TEST(only_crashes_count_against_a_job),
        SCRATCH_TEST(recovery_quarantines_only_files_without_rows),
        SCRATCH_TEST(a_directory_with_foreign_subdirectories_is_rejected_unchanged),
        SCRATCH_TEST(recovery_completes_a_committed_deletion),
        SCRATCH_TEST(an_expired_link_logs_nobody_in),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
