#include "store/database.h"

#include "scratch.h"

static error_info_t error;

static const char *const steps[] = {
    "CREATE TABLE samples (name TEXT UNIQUE); INSERT INTO samples VALUES ('s0')",
    "ALTER TABLE samples ADD COLUMN ploidy INTEGER NOT NULL DEFAULT 2",
    "ALTER TABLE nonesuch ADD COLUMN x",
};

static database_t *open_at_version(void **state, size_t version)
{
    database_t *database = nullptr;
    assert_ok(database_open(&database, path_join(*state, "db").text, DATABASE_CREATE, &error),
              &error);
    assert_ok(database_migrate(database, steps, version, &error), &error);
    return database;
}

static int64_t read_integer(database_t *database, const char *sql)
{
    transaction_t t = transaction_begin(database, TRANSACTION_READ, &error);
    int64_t value = sql_get_integer(&t, sql, SQL_NO_VALUES);
    assert_ok(transaction_end(&t), &error);
    return value;
}

TEST(a_migration_runs_only_the_new_steps_and_keeps_the_rows)
{
    database_close(open_at_version(state, 1));
    database_t *database = open_at_version(state, 2);
    assert_int_equal(read_integer(database, "SELECT sum(ploidy) FROM samples"), 2);
    assert_int_equal(read_integer(database, "PRAGMA user_version"), 2);
    database_close(database);
}

TEST(a_failed_migration_leaves_the_old_version_whole)
{
    database_t *database = open_at_version(state, 1);
    assert_refused(database_migrate(database, steps, 3, &error), ERR_INTERNAL, &error, "nonesuch");
    assert_int_equal(read_integer(database, "PRAGMA user_version"), 1);
    assert_int_equal(read_integer(database, "SELECT count(*) FROM pragma_table_info('samples')"),
                     1);
    database_close(database);
}

TEST(a_newer_version_is_rejected)
{
    database_t *database = open_at_version(state, 2);
    assert_refused(database_migrate(database, steps, 1, &error), ERR_INPUT, &error, "newer");
    database_close(database);
}

TEST(one_failure_undoes_the_whole_transaction)
{
    static const char insert[] = "INSERT INTO samples VALUES (?1)";
    database_t *database = open_at_version(state, 1);
    transaction_t t = transaction_begin(database, TRANSACTION_WRITE, &error);
    assert_true(sql_run(&t, insert, SQL_VALUES(SQL_TEXT("s1"))));
    assert_false(sql_run(&t, insert, SQL_VALUES(SQL_TEXT("s0"))));
    assert_false(sql_run(&t, insert, SQL_VALUES(SQL_TEXT("s2"))));
    assert_refused(transaction_end(&t), ERR_INTERNAL, &error, "UNIQUE");
    assert_int_equal(read_integer(database, "SELECT count(*) FROM samples"), 1);
    database_close(database);
}

TEST(values_come_back_as_they_were_bound)
{
    database_t *database = open_at_version(state, 0);
    json_t *expected = json_pack("{ss sf s[if] sb sn}", "a", "'); --", "b", 0.1 + 0.2, "c", 1,
                                 1e-300, "d", true, "e");
    transaction_t t = transaction_begin(database, TRANSACTION_READ, &error);
    json_t *actual =
        sql_get_row(&t, "SELECT ?1 AS a, ?2 AS b, ?3 AS 'c:json', ?4 AS 'd:bool', ?5 AS e",
                    SQL_VALUES(SQL_TEXT("'); --"), SQL_JSON(json_object_get(expected, "b")),
                               SQL_JSON(json_object_get(expected, "c")), SQL_JSON(json_true()),
                               SQL_TEXT(nullptr)));
    assert_ok(transaction_end(&t), &error);
    assert_true(json_equal(actual, expected));
    json_decref(actual);
    json_decref(expected);
    database_close(database);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_migration_runs_only_the_new_steps_and_keeps_the_rows),
        SCRATCH_TEST(a_failed_migration_leaves_the_old_version_whole),
        SCRATCH_TEST(a_newer_version_is_rejected),
        SCRATCH_TEST(one_failure_undoes_the_whole_transaction),
        SCRATCH_TEST(values_come_back_as_they_were_bound),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
