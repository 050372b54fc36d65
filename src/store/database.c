#include "store/database_internal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "store/reserve_vfs.h"
#include "store/search.h"

static constexpr int READER_COUNT = 8;
static constexpr int BUSY_TIMEOUT_MS = 10000;
static constexpr int CHECKPOINT_TIMEOUT_MS = 1000;
static constexpr int FILE_CHUNK_BYTES = 64 << 10; /* the database file grows in these steps */
static constexpr int ERASE_STEP_BYTES = RESERVE_VFS_BYTES / 4;

/* Writers queue on a mutex rather than on SQLite's lock, which they would poll with sleeps. */
struct database {
    pthread_mutex_t writer_lock, readers_lock;
    pthread_cond_t reader_freed;
    connection_t writer, reader[READER_COUNT];
};

static void run_script(transaction_t *self, const char *script)
{
    if (self->status == STATUS_OK)
        sql_check_code(self,
                       sqlite3_exec(self->connection->handle, script, nullptr, nullptr, nullptr));
}

/* The URI parameter with which a reader leaves the log and its index as they are. */
static const char *choose_read_only_parameter(const char *path)
{
    if (access(path_add_suffix(path, "-wal").text, F_OK) != 0)
        return "immutable=1";
    return access(path_add_suffix(path, "-shm").text, F_OK) == 0 ? "readonly_shm=1" : "mode=ro";
}

static int open_handle(sqlite3 **handle, const char *path, database_mode_t mode)
{
    if (mode != DATABASE_READ_ONLY)
        return sqlite3_open_v2(path, handle,
                               SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE |
                                   (mode == DATABASE_CREATE ? SQLITE_OPEN_CREATE : 0),
                               mode == DATABASE_OFFLINE ? nullptr : reserve_vfs_get_name());
    sqlite3_str *uri = sqlite3_str_new(nullptr);
    sqlite3_str_appendall(uri, "file:");
    for (const char *c = path; *c != '\0'; c++)
        sqlite3_str_appendf(uri, "%%%02x", (unsigned char)*c);
    sqlite3_str_appendf(uri, "?%s", choose_read_only_parameter(path));
    char *text = sqlite3_str_finish(uri);
    int code = text == nullptr
                   ? SQLITE_NOMEM
                   : sqlite3_open_v2(text, handle,
                                     SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READONLY | SQLITE_OPEN_URI,
                                     nullptr);
    sqlite3_free(text);
    return code;
}

static status_t connection_open(connection_t *self, const char *path, database_mode_t mode,
                                error_info_t *error)
{
    const char *settings =
        mode == DATABASE_READ_ONLY
            ? "PRAGMA temp_store = MEMORY"
            : "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY";
    if (open_handle(&self->handle, path, mode) != SQLITE_OK ||
        sqlite3_busy_timeout(self->handle, BUSY_TIMEOUT_MS) != SQLITE_OK ||
        search_register(self->handle) != SQLITE_OK ||
        sqlite3_exec(self->handle, settings, nullptr, nullptr, nullptr) != SQLITE_OK)
        return sql_set_error(self->handle, error);
    if (mode == DATABASE_CREATE || mode == DATABASE_READ_WRITE)
        sqlite3_file_control(self->handle, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){true});
    sqlite3_file_control(self->handle, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){FILE_CHUNK_BYTES});
    return STATUS_OK;
}

static void connection_close(connection_t *self)
{
    for (size_t i = 0; i < self->prepared_count; i++)
        sqlite3_finalize(self->prepared[i].statement);
    free(self->prepared);
    sqlite3_close(self->handle);
}

status_t database_open(database_t **self, const char *path, database_mode_t mode,
                       error_info_t *error)
{
    database_t *database = *self = malloc(sizeof *database);
    if (database == nullptr)
        return set_memory_error(error);
    *database = (database_t){.writer_lock = PTHREAD_MUTEX_INITIALIZER,
                             .readers_lock = PTHREAD_MUTEX_INITIALIZER,
                             .reader_freed = PTHREAD_COND_INITIALIZER};
    TRY(connection_open(&database->writer, path, mode, error));
    for (size_t i = 0; i < READER_COUNT; i++)
        TRY(connection_open(&database->reader[i], path, mode, error));
    return STATUS_OK;
}

void database_close(database_t *self)
{
    if (self == nullptr)
        return;
    for (size_t i = 0; i < READER_COUNT; i++)
        connection_close(&self->reader[i]);
    /* The last connection then erases the log. A stale one would corrupt a database that an
     * administrator copies over this one. */
    if (self->writer.handle != nullptr)
        sqlite3_exec(self->writer.handle, "PRAGMA journal_size_limit = 0", nullptr, nullptr,
                     nullptr);
    connection_close(&self->writer);
    free(self);
}

static connection_t *acquire_reader(database_t *self)
{
    pthread_mutex_lock(&self->readers_lock);
    size_t i = 0;
    while (self->reader[i].in_use) {
        i = (i + 1) % READER_COUNT;
        if (i == 0)
            pthread_cond_wait(&self->reader_freed, &self->readers_lock);
    }
    self->reader[i].in_use = true;
    pthread_mutex_unlock(&self->readers_lock);
    return &self->reader[i];
}

static void release_connection(database_t *self, connection_t *connection)
{
    if (connection == &self->writer) {
        pthread_mutex_unlock(&self->writer_lock);
        return;
    }
    pthread_mutex_lock(&self->readers_lock);
    connection->in_use = false;
    pthread_cond_signal(&self->reader_freed);
    pthread_mutex_unlock(&self->readers_lock);
}

transaction_t transaction_begin(database_t *database, transaction_mode_t mode, error_info_t *error)
{
    transaction_t self = {.database = database, .mode = mode, .error = error};
    if (mode == TRANSACTION_READ) {
        self.connection = acquire_reader(database);
        sql_run(&self, "BEGIN", SQL_NO_VALUES);
    } else {
        pthread_mutex_lock(&database->writer_lock);
        self.connection = &database->writer;
        run_script(&self, mode == TRANSACTION_WRITE ? "PRAGMA synchronous = NORMAL"
                                                    : "PRAGMA synchronous = FULL");
        run_script(&self, mode == TRANSACTION_RECLAIM_ERASED ? "PRAGMA secure_delete = FAST"
                                                             : "PRAGMA secure_delete = ON");
        run_script(&self, "BEGIN IMMEDIATE");
    }
    return self;
}

/* Extends the database file to the size that a checkpoint will need. Otherwise, on a full disk,
 * checkpoints would fail and the log would use up its reserve. */
static void allocate_pages(transaction_t *self)
{
    sqlite3_int64 size = sql_get_integer(self, "PRAGMA page_count", SQL_NO_VALUES) *
                         sql_get_integer(self, "PRAGMA page_size", SQL_NO_VALUES);
    if (self->status == STATUS_OK &&
        sqlite3_file_control(self->connection->handle, "main", SQLITE_FCNTL_SIZE_HINT, &size) !=
            SQLITE_OK)
        self->status = set_error(self->error, ERR_IO, "the database cannot grow: its disk is full");
}

status_t transaction_end(transaction_t *self)
{
    if (self->mode == TRANSACTION_WRITE || self->mode == TRANSACTION_DURABLE)
        allocate_pages(self);
    sql_run(self, "COMMIT", SQL_NO_VALUES);
    if (!sqlite3_get_autocommit(self->connection->handle))
        sqlite3_exec(self->connection->handle, "ROLLBACK", nullptr, nullptr, nullptr);
    release_connection(self->database, self->connection);
    return self->status;
}

status_t transaction_end_with_result(transaction_t *self, json_t *value, json_t **out)
{
    status_t status = transaction_end(self);
    *out = status == STATUS_OK ? value : nullptr;
    if (status != STATUS_OK)
        json_decref(value);
    return status;
}

status_t database_get_version(database_t *self, size_t max_version, size_t *version,
                              error_info_t *error)
{
    transaction_t t = transaction_begin(self, TRANSACTION_READ, error);
    *version = (size_t)sql_get_integer(&t, "PRAGMA user_version", SQL_NO_VALUES);
    if (*version > max_version)
        t.status =
            set_error(error, ERR_INPUT,
                      "%s has schema version %zu and this program uses %zu: it was written by a "
                      "newer Escapement, so upgrade, or restore a backup",
                      sqlite3_db_filename(t.connection->handle, "main"), *version, max_version);
    return transaction_end(&t);
}

status_t database_migrate(database_t *self, const char *const *scripts, size_t count,
                          error_info_t *error)
{
    size_t version = 0;
    TRY(database_get_version(self, count, &version, error));
    if (version == count)
        return STATUS_OK;
    transaction_t t = transaction_begin(self, TRANSACTION_DURABLE, error);
    for (; version < count; version++) {
        char set_version[64];
        snprintf(set_version, sizeof set_version, "PRAGMA user_version = %zu", version + 1);
        run_script(&t, scripts[version]);
        run_script(&t, set_version);
    }
    return transaction_end(&t);
}

status_t database_check_structure(database_t *self, error_info_t *error)
{
    transaction_t t = transaction_begin(self, TRANSACTION_READ, error);
    json_t *row = sql_get_row(
        &t, "SELECT quick_check FROM pragma_quick_check WHERE quick_check != 'ok'", SQL_NO_VALUES);
    if (row != nullptr)
        t.status = set_error(error, ERR_INTERNAL, "SQLite's check reports: %.200s",
                             row_get_text(row, "quick_check"));
    json_decref(row);
    return transaction_end(&t);
}

status_t database_copy(database_t *self, const char *path, error_info_t *error)
{
    transaction_t autocommit = {.connection = acquire_reader(self),
                                .error = error}; /* VACUUM allows none */
    sql_run(&autocommit, "VACUUM INTO ?1", SQL_VALUES(SQL_TEXT(path)));
    release_connection(self, autocommit.connection);
    return autocommit.status;
}

/* A backup's long read can outlast the timeout; a later checkpoint or the last close completes it.
 */
static void run_checkpoint(database_t *self, int mode)
{
    pthread_mutex_lock(&self->writer_lock);
    sqlite3_busy_timeout(self->writer.handle, CHECKPOINT_TIMEOUT_MS);
    sqlite3_wal_checkpoint_v2(self->writer.handle, nullptr, mode, nullptr, nullptr);
    sqlite3_busy_timeout(self->writer.handle, BUSY_TIMEOUT_MS);
    pthread_mutex_unlock(&self->writer_lock);
}

void database_checkpoint(database_t *self)
{
    run_checkpoint(self, SQLITE_CHECKPOINT_PASSIVE);
}

void database_scrub(database_t *self)
{
    run_checkpoint(self, SQLITE_CHECKPOINT_TRUNCATE);
}

status_t database_erase_value(database_t *self, const char *table, const char *column,
                              int64_t rowid, error_info_t *error)
{
    static const char zeros[ERASE_STEP_BYTES];
    for (int offset = 0, size = 1; offset < size; offset += ERASE_STEP_BYTES) {
        run_checkpoint(self, SQLITE_CHECKPOINT_RESTART);
        transaction_t t = transaction_begin(self, TRANSACTION_RECLAIM, error);
        sqlite3_blob *blob = nullptr;
        sql_check_code(
            &t, sqlite3_blob_open(t.connection->handle, "main", table, column, rowid, true, &blob));
        if (t.status == STATUS_OK) {
            size = sqlite3_blob_bytes(blob);
            sql_check_code(
                &t, sqlite3_blob_write(
                        blob, zeros, (int)min_size(sizeof zeros, (size_t)(size - offset)), offset));
        }
        sqlite3_blob_close(blob);
        TRY(transaction_end(&t));
    }
    return STATUS_OK;
}
