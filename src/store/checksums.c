#include "store/checksums.h"

#include <libdeflate.h>

#include "store/results.h"

#define OF_JOB " FROM checksums WHERE job = (SELECT number FROM jobs WHERE id = ?1)"

/* Over the types, keys and binary values, in order. Stored checksums depend on this encoding. */
static uint32_t update_crc(uint32_t crc, json_t *value)
{
    crc = libdeflate_crc32(crc, &(uint8_t){json_typeof(value)}, 1);
    if (json_is_string(value))
        return libdeflate_crc32(crc, json_string_value(value), json_string_length(value));
    if (json_is_integer(value))
        return libdeflate_crc32(crc, &(int64_t){json_integer_value(value)}, sizeof(int64_t));
    if (json_is_real(value))
        return libdeflate_crc32(crc, &(double){json_real_value(value)}, sizeof(double));
    for (size_t i = 0; i < json_array_size(value); i++)
        crc = update_crc(crc, json_array_get(value, i));
    const char *key = nullptr;
    size_t key_length = 0;
    json_t *member = nullptr;
    json_object_keylen_foreach(value, key, key_length, member)
    {
        crc = update_crc(libdeflate_crc32(crc, key, key_length), member);
    }
    return crc;
}

void checksums_put(transaction_t *t, const char *job_id, const json_t *result,
                   const checksums_t *table)
{
    if (t->status != STATUS_OK)
        return;
    const checksums_t file = table != nullptr ? *table : (checksums_t){};
    sql_run(t, "INSERT INTO checksums SELECT number, ?2, ?3, ?4 FROM jobs WHERE id = ?1",
            SQL_VALUES(SQL_TEXT(job_id), SQL_INTEGER(update_crc(0, (json_t *)result)),
                       SQL_INTEGER(file.file_bytes),
                       SQL_BLOB(file.crc, file.block_count * sizeof *file.crc)));
}

/* A command may be reading a database that the daemon has not migrated yet. */
static bool has_checksums(transaction_t *t)
{
    return sql_get_integer(t, "SELECT 1 FROM sqlite_schema WHERE name = 'checksums'",
                           SQL_NO_VALUES);
}

bool checksums_match_result(transaction_t *t, const char *job_id, const json_t *result)
{
    return !has_checksums(t) ||
           !sql_get_integer(
               t, "SELECT result_crc != ?2" OF_JOB,
               SQL_VALUES(SQL_TEXT(job_id), SQL_INTEGER(update_crc(0, (json_t *)result))));
}

status_t checksums_get_table(store_t *store, const char *job_id, checksums_t *table,
                             error_info_t *error)
{
    *table = (checksums_t){};
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    if (has_checksums(&t)) {
        size_t size = 0;
        table->crc =
            sql_get_blob(&t, &size, "SELECT table_crc" OF_JOB, SQL_VALUES(SQL_TEXT(job_id)));
        table->block_count = size / sizeof *table->crc;
        table->file_bytes = (uint64_t)sql_get_integer(&t, "SELECT table_bytes" OF_JOB,
                                                      SQL_VALUES(SQL_TEXT(job_id)));
    }
    return transaction_end(&t);
}

static void add_job_checksums(store_t *store, const json_t *job)
{
    const char *id = row_get_text(job, "id");
    bool has_table = row_get_flag(job, "has_table");
    error_info_t ignored;
    checksums_t table = {};
    if (!has_table || checksums_compute(&table, store_get_path(store, STORE_TABLES, id).text,
                                        &ignored) == STATUS_OK) {
        transaction_t t = store_begin(store, TRANSACTION_WRITE, &ignored);
        json_t *result = results_read(&t, id);
        checksums_put(&t, id, result, has_table ? &table : nullptr);
        json_decref(result);
        (void)transaction_end(&t);
    }
    checksums_free(&table);
}

status_t checksums_add_missing(store_t *store, error_info_t *error)
{
    static const char sql[] =
        "SELECT id, has_table AS 'has_table:bool' FROM jobs WHERE state = 'succeeded' "
        "AND number NOT IN (SELECT job FROM checksums)";
    json_t *jobs = nullptr;
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    TRY(transaction_end_with_result(&t, sql_get_rows(&t, sql, SQL_NO_VALUES), &jobs));
    for (size_t i = 0; i < json_array_size(jobs); i++)
        add_job_checksums(store, json_array_get(jobs, i));
    json_decref(jobs);
    return STATUS_OK;
}
