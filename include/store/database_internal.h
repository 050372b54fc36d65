/* What database.c, which owns the connections, shares with sql.c, which runs statements on them. */
#pragma once

#include <sqlite3.h>

#include "store/database.h"

typedef struct connection {
    sqlite3 *handle;
    bool in_use;
    size_t prepared_count, capacity;
    struct {
        const char *sql;
        sqlite3_stmt *statement;
    } *prepared;
} connection_t;

/* Describes the last failure on `handle`. */
status_t sql_set_error(sqlite3 *handle, error_info_t *error);

/* Fails the transaction unless `code`, an SQLite result code, means success. */
void sql_check_code(transaction_t *self, int code);
