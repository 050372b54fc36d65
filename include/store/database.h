/* SQLite for many threads: one writer, a pool of readers, and rows as JSON. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/memory.h"
#include "base/status.h"

typedef struct database database_t;

typedef enum {
    DATABASE_CREATE,     /* like DATABASE_READ_WRITE, and the file need not exist */
    DATABASE_READ_WRITE, /* its log keeps a reserve of disk space (store/reserve_vfs.h) */
    DATABASE_READ_ONLY,  /* creates and changes no file */
    DATABASE_OFFLINE,    /* read and write, leaving no log behind: for a copy that is being made */
} database_mode_t;

/* database_close() takes whatever this leaves, nullptr included. */
status_t database_open(database_t **self, const char *path, database_mode_t mode,
                       error_info_t *error);
void database_close(database_t *self);

/* The schema version, which is 0 for a new database. ERR_INPUT if it exceeds `max_version`. */
status_t database_get_version(database_t *self, size_t max_version, size_t *version,
                              error_info_t *error);

/* Script i takes the schema from version i to i + 1. Those not yet run are run, all or none. */
status_t database_migrate(database_t *self, const char *const *scripts, size_t count,
                          error_info_t *error);

/* Reads every page, and fails if the file's structure is damaged. */
status_t database_check_structure(database_t *self, error_info_t *error);

/* Writes a consistent copy, without syncing it. */
status_t database_copy(database_t *self, const char *path, error_info_t *error);

/* Copies committed transactions from the write-ahead log to the database file, after which the log
 * is reused from its start, and losing it loses nothing. */
void database_checkpoint(database_t *self);

/* Checkpoints, and erases the log, which still has the pages of rows that were deleted. */
void database_scrub(database_t *self);

/* Overwrites one text value with zeros, in transactions that each fit the log's reserve. */
status_t database_erase_value(database_t *self, const char *table, const char *column,
                              int64_t rowid, error_info_t *error);

typedef enum {
    TRANSACTION_READ,
    TRANSACTION_WRITE,          /* survives the death of the process */
    TRANSACTION_DURABLE,        /* survives a power cut too, at the cost of a sync */
    TRANSACTION_RECLAIM,        /* durable, and commits even if the database file cannot grow */
    TRANSACTION_RECLAIM_ERASED, /* the same, and does not overwrite the pages that it frees */
} transaction_mode_t;

/* The first failure sticks: later statements do nothing and find nothing, and transaction_end()
 * rolls back and returns it. Callers may set `status` themselves. A thread holds one at a time. */
typedef struct {
    database_t *database;
    struct connection *connection;
    transaction_mode_t mode;
    status_t status;
    error_info_t *error;
} transaction_t;

transaction_t transaction_begin(database_t *database, transaction_mode_t mode, error_info_t *error);
status_t transaction_end(transaction_t *self);

/* Ends the transaction, and hands `value` over in *out only if that succeeds. */
status_t transaction_end_with_result(transaction_t *self, json_t *value, json_t **out);

typedef struct {
    enum { SQL_IS_TEXT, SQL_IS_INTEGER, SQL_IS_JSON, SQL_IS_BLOB } type;
    const char *text;
    int64_t integer;
    const json_t *json;
    const void *blob;
    size_t blob_bytes;
} sql_value_t;

/* A nullptr pointer binds as NULL. JSON scalars bind as themselves, arrays and objects as text.
 */
#define SQL_TEXT(value) ((sql_value_t){.type = SQL_IS_TEXT, .text = (value)})
#define SQL_INTEGER(value) ((sql_value_t){.type = SQL_IS_INTEGER, .integer = (int64_t)(value)})
#define SQL_JSON(value) ((sql_value_t){.type = SQL_IS_JSON, .json = (value)})
#define SQL_BLOB(data, size)                                                                       \
    ((sql_value_t){.type = SQL_IS_BLOB, .blob = (data), .blob_bytes = (size)})

/* The last two arguments of the functions below: the values of ?1, ?2, ... */
#define SQL_VALUES(...) (const sql_value_t[]){__VA_ARGS__}, COUNT_OF(((sql_value_t[]){__VA_ARGS__}))
#define SQL_NO_VALUES nullptr, 0

#define SQL_TIME(modifier) "strftime('%Y-%m-%dT%H:%M:%fZ', 'now', " modifier ")"
#define SQL_NOW SQL_TIME("'0 seconds'")

/* `sql` is one statement in static storage: its address keys the cache of prepared statements.
 * A row is an object keyed by column name. A column named "x:json" is parsed (null if it is
 * invalid), and "x:bool" becomes a boolean, both as member x. JSON results are new references. */
json_t *sql_get_rows(transaction_t *self, const char *sql, const sql_value_t *values, size_t count);

/* The first row, or nullptr. */
json_t *sql_get_row(transaction_t *self, const char *sql, const sql_value_t *values, size_t count);

/* The first column of the first row, or 0. */
int64_t sql_get_integer(transaction_t *self, const char *sql, const sql_value_t *values,
                        size_t count);

/* A malloc'd copy of the first column of the first row, or nullptr if that is absent or empty. */
void *sql_get_blob(transaction_t *self, size_t *size, const char *sql, const sql_value_t *values,
                   size_t count);

/* Whether the statement changed a row. */
bool sql_run(transaction_t *self, const char *sql, const sql_value_t *values, size_t count);

/* object[key] if it is a string, else nullptr; and if it is an integer, else 0. */
static inline const char *row_get_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline int64_t row_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline bool row_get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}
