/* Prepared statements: binding values, and reading rows as JSON. */
#include <stdlib.h>
#include <string.h>

#include "store/database_internal.h"

status_t sql_set_error(sqlite3 *handle, error_info_t *error)
{
    int code = sqlite3_errcode(handle);
    bool is_io = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_CANTOPEN ||
                 code == SQLITE_READONLY;
    status_t status = code == SQLITE_NOMEM ? ERR_MEMORY : is_io ? ERR_IO : ERR_INTERNAL;
    return set_error(error, status, "the database failed: %s", sqlite3_errmsg(handle));
}

void sql_check_code(transaction_t *self, int code)
{
    if (self->status == STATUS_OK && code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
        self->status = sql_set_error(self->connection->handle, self->error);
}

static int bind_json(sqlite3_stmt *statement, int index, const json_t *value)
{
    if (value == nullptr || json_is_null(value))
        return sqlite3_bind_null(statement, index);
    if (json_is_string(value))
        return sqlite3_bind_text(statement, index, json_string_value(value), -1, SQLITE_STATIC);
    if (json_is_real(value))
        return sqlite3_bind_double(statement, index, json_real_value(value));
    if (json_is_integer(value))
        return sqlite3_bind_int64(statement, index, json_integer_value(value));
    if (json_is_boolean(value))
        return sqlite3_bind_int(statement, index, json_is_true(value));
    char *text = json_dumps(value, JSON_COMPACT);
    return text == nullptr ? SQLITE_NOMEM : sqlite3_bind_text(statement, index, text, -1, free);
}

static int bind_value(sqlite3_stmt *statement, int index, const sql_value_t *value)
{
    if (value->type == SQL_IS_JSON)
        return bind_json(statement, index, value->json);
    if (value->type == SQL_IS_BLOB)
        return sqlite3_bind_blob64(statement, index, value->blob, value->blob_bytes, SQLITE_STATIC);
    if (value->type == SQL_IS_INTEGER)
        return sqlite3_bind_int64(statement, index, value->integer);
    return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
}

static sqlite3_stmt *prepare_statement(transaction_t *self, const char *sql)
{
    connection_t *connection = self->connection;
    for (size_t i = 0; i < connection->prepared_count; i++)
        if (connection->prepared[i].sql == sql)
            return connection->prepared[i].statement;
    if (!array_reserve(&connection->prepared, &connection->capacity,
                       connection->prepared_count + 1)) {
        self->status = set_memory_error(self->error);
        return nullptr;
    }
    sqlite3_stmt *statement = nullptr;
    sql_check_code(self, sqlite3_prepare_v2(connection->handle, sql, -1, &statement, nullptr));
    if (statement != nullptr) {
        connection->prepared[connection->prepared_count].sql = sql;
        connection->prepared[connection->prepared_count++].statement = statement;
    }
    return statement;
}

/* The statement with its values bound, or nullptr. Pass it to finish_statement() either way. */
static sqlite3_stmt *start_statement(transaction_t *self, const char *sql,
                                     const sql_value_t *values, size_t count)
{
    sqlite3_stmt *statement = self->status == STATUS_OK ? prepare_statement(self, sql) : nullptr;
    for (size_t i = 0; statement != nullptr && i < count; i++)
        sql_check_code(self, bind_value(statement, (int)i + 1, &values[i]));
    return statement;
}

static bool step_statement(transaction_t *self, sqlite3_stmt *statement)
{
    if (self->status != STATUS_OK)
        return false;
    int code = sqlite3_step(statement);
    sql_check_code(self, code);
    return code == SQLITE_ROW;
}

static void finish_statement(transaction_t *self, sqlite3_stmt *statement)
{
    if (statement != nullptr) {
        sql_check_code(self, sqlite3_reset(statement));
        sqlite3_clear_bindings(statement);
    }
}

static json_t *read_column(sqlite3_stmt *statement, int column, const char *suffix)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    case SQLITE_INTEGER: {
        int64_t value = sqlite3_column_int64(statement, column);
        return strcmp(suffix, ":bool") == 0 ? json_boolean(value) : json_integer(value);
    }
    default: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        if (strcmp(suffix, ":json") != 0)
            return json_string(text);
        json_t *value =
            json_loads(text, 0, nullptr); /* an item with a damaged one can be deleted */
        return value != nullptr ? value : json_null();
    }
    }
}

static json_t *read_row(transaction_t *self, sqlite3_stmt *statement)
{
    json_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        const char *name = sqlite3_column_name(statement, column);
        size_t length = strcspn(name, ":");
        if (json_object_setn_new(row, name, length, read_column(statement, column, name + length)))
            self->status = set_error(self->error, ERR_INTERNAL, "cannot read the column %s", name);
    }
    return row;
}

json_t *sql_get_rows(transaction_t *self, const char *sql, const sql_value_t *values, size_t count)
{
    json_t *rows = json_array();
    sqlite3_stmt *statement = start_statement(self, sql, values, count);
    while (step_statement(self, statement))
        if (json_array_append_new(rows, read_row(self, statement)) != 0)
            self->status = set_memory_error(self->error);
    finish_statement(self, statement);
    return rows;
}

json_t *sql_get_row(transaction_t *self, const char *sql, const sql_value_t *values, size_t count)
{
    sqlite3_stmt *statement = start_statement(self, sql, values, count);
    json_t *row = step_statement(self, statement) ? read_row(self, statement) : nullptr;
    finish_statement(self, statement);
    return row;
}

int64_t sql_get_integer(transaction_t *self, const char *sql, const sql_value_t *values,
                        size_t count)
{
    sqlite3_stmt *statement = start_statement(self, sql, values, count);
    int64_t value = step_statement(self, statement) ? sqlite3_column_int64(statement, 0) : 0;
    finish_statement(self, statement);
    return value;
}

void *sql_get_blob(transaction_t *self, size_t *size, const char *sql, const sql_value_t *values,
                   size_t count)
{
    sqlite3_stmt *statement = start_statement(self, sql, values, count);
    const void *blob =
        step_statement(self, statement) ? sqlite3_column_blob(statement, 0) : nullptr;
    *size = blob != nullptr ? (size_t)sqlite3_column_bytes(statement, 0) : 0;
    void *copy = *size > 0 ? malloc(*size) : nullptr;
    if (copy != nullptr)
        memcpy(copy, blob, *size);
    else if (*size > 0)
        self->status = set_memory_error(self->error);
    finish_statement(self, statement);
    return copy;
}

bool sql_run(transaction_t *self, const char *sql, const sql_value_t *values, size_t count)
{
    sql_get_integer(self, sql, values, count);
    return self->status == STATUS_OK && sqlite3_changes(self->connection->handle) > 0;
}
