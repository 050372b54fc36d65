#include "store/store.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/schema.h"

static constexpr int FREE_MARGIN_BYTES = 2 << 20; /* for the results of jobs already accepted */
static constexpr int MIN_DATABASE_BYTES = 512;    /* SQLite's smallest page */

store_id_t store_new_id(void)
{
    store_id_t id;
    unsigned char bytes[sizeof id.text / 2];
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(id.text, sizeof id.text, bytes, sizeof bytes);
    return id;
}

store_id_t store_id_from_text(const char *text)
{
    store_id_t id;
    snprintf(id.text, sizeof id.text, "%s", text);
    return id;
}

path_t store_get_path(const store_t *self, const char *subdirectory, const char *name)
{
    return path_join(path_join(self->directory.text, subdirectory).text, name);
}

path_t store_make_scratch_path(const store_t *self)
{
    return store_get_path(self, STORE_SCRATCH, store_new_id().text);
}

void store_add_file(store_t *self, transaction_t *t, const char *scratch, const char *subdirectory,
                    const char *name)
{
    if (t->status != STATUS_OK)
        return;
    t->status = rename(scratch, store_get_path(self, subdirectory, name).text) == 0
                    ? files_sync(path_join(self->directory.text, subdirectory).text, t->error)
                    : files_set_error("store", scratch, t->error);
}

uint64_t store_get_free_bytes(const store_t *self)
{
    struct statvfs disk;
    return statvfs(self->directory.text, &disk) == 0 ? disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

status_t store_check_free_space(const store_t *self, uint64_t bytes, error_info_t *error)
{
    uint64_t free_bytes = store_get_free_bytes(self);
    if (free_bytes > FREE_MARGIN_BYTES && free_bytes - FREE_MARGIN_BYTES > bytes)
        return STATUS_OK;
    return set_error(error, ERR_IO,
                     "the service's disk is too full for this: delete datasets or jobs that you no "
                     "longer need, or ask the administrator for space");
}

transaction_t store_begin(store_t *self, transaction_mode_t mode, error_info_t *error)
{
    return transaction_begin(self->database, mode, error);
}

json_t *store_list_files(transaction_t *t)
{
    static const char sql[] =
        "SELECT '" STORE_DATASETS
        "' AS directory, digest AS name, digest, max(created_at) AS created_at, "
        "group_concat(description, '; ') AS description "
        "FROM (SELECT digest, created_at, " STORE_DESCRIPTION(
            "dataset") " FROM datasets) GROUP BY digest "
                       "UNION ALL SELECT '" STORE_TABLES
                       "', id, NULL, NULL, " STORE_DESCRIPTION("job") " FROM jobs WHERE has_table";
    return sql_get_rows(t, sql, SQL_NO_VALUES);
}

bool store_references_file(transaction_t *t, const char *subdirectory, const char *name)
{
    return sql_get_integer(t,
                           strcmp(subdirectory, STORE_DATASETS) == 0
                               ? "SELECT 1 FROM datasets WHERE digest = ?1"
                               : "SELECT has_table FROM jobs WHERE id = ?1",
                           SQL_VALUES(SQL_TEXT(name)));
}

/* A record lock, because children do not inherit it and it tells who holds it. */
static status_t lock_directory(store_t *self, error_info_t *error)
{
    path_t path = path_join(self->directory.text, "lock");
    self->lock_file = open(path.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (self->lock_file < 0)
        return files_set_error("open", path.text, error);
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(self->lock_file, F_SETLK, &lock) == 0)
        return STATUS_OK;
    if (fcntl(self->lock_file, F_GETLK, &lock) != 0)
        return files_set_error("lock", path.text, error);
    return set_error(error, ERR_INPUT,
                     "another daemon (process %d) is already using %s: stop it, or choose another "
                     "state directory",
                     (int)lock.l_pid, self->directory.text);
}

static bool has_entry(const store_t *self, const char *name)
{
    return access(path_join(self->directory.text, name).text, F_OK) == 0;
}

/* A new database is acceptable only where the service has never stored anything. `condition` says
 * what is wrong with the database. */
static status_t check_unused(const store_t *self, store_role_t role, const char *condition,
                             error_info_t *error)
{
    const char *directory = self->directory.text;
    if (has_entry(self, STORE_PARTIAL_BACKUP))
        return set_error(error, ERR_INPUT,
                         "%s is an interrupted backup (it has " STORE_PARTIAL_BACKUP
                         "): use a complete one, or make the backup again",
                         directory);
    const char *subdirectories[] = {STORE_DATASETS, STORE_TABLES, STORE_SCRATCH, STORE_QUARANTINE};
    for (size_t i = 0; i < COUNT_OF(subdirectories); i++)
        if (has_entry(self, subdirectories[i]))
            return set_error(
                error, ERR_INPUT,
                "%s/%s exists, but the database " STORE_DATABASE
                " beside it is %s. No stored file was "
                "changed: restore the database from a backup, or choose an empty state directory",
                directory, subdirectories[i], condition);
    if (role != STORE_OWNER)
        return set_error(error, ERR_INPUT,
                         "%s/" STORE_DATABASE
                         " is %s: name the service's state directory, and run as its user",
                         directory, condition);
    return STATUS_OK;
}

static status_t open_database(store_t *self, const char *path, store_role_t role,
                              error_info_t *error)
{
    static const database_mode_t modes[] = {[STORE_OWNER] = DATABASE_CREATE,
                                            [STORE_CLIENT] = DATABASE_READ_WRITE,
                                            [STORE_READER] = DATABASE_READ_ONLY};
    size_t version = 0;
    TRY(database_open(&self->database, path, modes[role], error));
    TRY(database_get_version(self->database, schema_version, &version, error));
    if (version == 0)
        TRY(check_unused(self, role, "empty, or has lost its -wal file", error));
    if (role != STORE_OWNER)
        return STATUS_OK;
    TRY(database_check_structure(self->database, error));
    return database_migrate(self->database, schema_steps, schema_version, error);
}

status_t store_open(store_t *self, const char *directory, store_role_t role, error_info_t *error)
{
    *self = (store_t){.files_lock = PTHREAD_MUTEX_INITIALIZER, .lock_file = -1};
    if (sodium_init() < 0)
        return set_error(error, ERR_INTERNAL, "sodium_init failed");
    if (role == STORE_OWNER)
        TRY(files_make_directory(directory, error));
    if (realpath(directory, self->directory.text) == nullptr || access(directory, R_OK | X_OK) != 0)
        return set_error(error, ERR_INPUT,
                         "cannot find %s/" STORE_DATABASE
                         " (%m): name the service's state directory, and run as its user",
                         directory);

    /* Checked before SQLite opens it, which would delete the log of an empty database file. */
    path_t path = path_join(self->directory.text, STORE_DATABASE);
    struct stat file;
    if (stat(path.text, &file) != 0)
        TRY(check_unused(self, role, "missing", error));
    else if (file.st_size < MIN_DATABASE_BYTES)
        TRY(check_unused(self, role, "empty or truncated", error));
    if (role == STORE_OWNER)
        TRY(lock_directory(self, error));
    status_t status = open_database(self, path.text, role, error);
    if (status == ERR_INTERNAL)
        return set_error(
            error, ERR_INPUT,
            "%s is damaged (%s). No stored file was changed: restore the database from a "
            "backup, or salvage its rows with the sqlite3 shell's .recover",
            path.text, error->message);
    if (status == ERR_IO)
        return set_error(error, status, "cannot open %s: %s", path.text, error->message);
    return status;
}

void store_close(store_t *self)
{
    database_close(self->database);
    if (self->lock_file >= 0)
        close(self->lock_file);
}
