/* The state directory: SQLite, and the files beside it.
 *
 * A file is synced and renamed before the row that names it is committed, and is removed after
 * that row is gone. So a crash can leave a file without a row, which the next start quarantines,
 * but never a row without its file. */
#pragma once

#include <pthread.h>

#include "base/files.h"
#include "store/database.h"

#define STORE_DATABASE "escapement.db"
#define STORE_DATASETS "datasets" /* packed files, each named by its hash */
#define STORE_TABLES "tables"     /* named by the job's id */
#define STORE_SCRATCH "tmp"
#define STORE_QUARANTINE "quarantine"        /* files that no row references */
#define STORE_PARTIAL_BACKUP "unfinished.db" /* the database of a backup that is not complete */
#define STORE_ADMIN_TOKEN "admin.token"
#define STORE_URL "url" /* where the running service answers */

typedef struct {
    char text[17];
} store_id_t;

/* Threads may share it. */
typedef struct {
    path_t directory; /* absolute */
    database_t *database;
    pthread_mutex_t files_lock; /* held while a file and its rows change together */
    int lock_file;              /* -1 unless this is the owner */
} store_t;

typedef enum {
    STORE_OWNER,  /* the one daemon: creates and migrates, and then calls recovery_run() */
    STORE_CLIENT, /* a command, beside the daemon or without it; the schema may be older */
    STORE_READER, /* a client that changes no file */
} store_role_t;

/* Refuses a database that is damaged, or that is new although the directory has been used.
 * store_close() is safe afterwards, whatever the result. */
status_t store_open(store_t *self, const char *directory, store_role_t role, error_info_t *error);
void store_close(store_t *self);

transaction_t store_begin(store_t *self, transaction_mode_t mode, error_info_t *error);

/* Random, in hexadecimal. */
store_id_t store_new_id(void);
store_id_t store_id_from_text(const char *text);

path_t store_get_path(const store_t *self, const char *subdirectory, const char *name);

/* A name that is not in use, on the store's file system. */
path_t store_make_scratch_path(const store_t *self);

/* Moves a synced scratch file into a subdirectory, as part of a transaction. */
void store_add_file(store_t *self, transaction_t *t, const char *scratch, const char *subdirectory,
                    const char *name);

/* A column that names a row of `datasets` or `jobs` for an administrator. */
#define STORE_DESCRIPTION(noun)                                                                    \
    "printf('" noun " %s, \"%s\", of %s', id, name, owner) AS description"

/* Every file that rows reference, as an array of {"directory", "name", "description"}. Those
 * of datasets also have "digest" and "created_at". */
json_t *store_list_files(transaction_t *t);
bool store_references_file(transaction_t *t, const char *subdirectory, const char *name);

uint64_t store_get_free_bytes(const store_t *self);

/* ERR_IO unless the disk has space for `bytes` and a margin. */
status_t store_check_free_space(const store_t *self, uint64_t bytes, error_info_t *error);
