#include "store/backup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_deleted(store_t *store, const char *subdirectory, const char *name)
{
    transaction_t t = store_begin(store, TRANSACTION_READ, &(error_info_t){});
    bool referenced = store_references_file(&t, subdirectory, name);
    return transaction_end(&t) == STATUS_OK && !referenced;
}

/* Stored files never change, so they can be copied after the rows. One that its owner has deleted
 * meanwhile is deleted from the copy too. */
static void copy_file(store_t *store, transaction_t *copy, const json_t *file,
                      const char *destination)
{
    const char *subdirectory = row_get_text(file, "directory"), *name = row_get_text(file, "name");
    path_t source = store_get_path(store, subdirectory, name);
    path_t target = path_join(path_join(destination, subdirectory).text, name);
    copy->status = files_copy(source.text, target.text, copy->error);
    if (copy->status == STATUS_OK || (errno != EIO && access(source.text, R_OK) == 0))
        return; /* copied, or the fault is the destination's */
    copy->status = STATUS_OK;
    files_remove(target.text);
    if (is_deleted(store, subdirectory, name))
        sql_run(copy,
                strcmp(subdirectory, STORE_DATASETS) == 0 ? "DELETE FROM datasets WHERE digest = ?1"
                                                          : "DELETE FROM jobs WHERE id = ?1",
                SQL_VALUES(SQL_TEXT(name)));
}

static status_t copy_files(store_t *store, const char *database_path, const char *destination,
                           error_info_t *error)
{
    path_t datasets = path_join(destination, STORE_DATASETS),
           tables = path_join(destination, STORE_TABLES);
    TRY(files_make_directory(datasets.text, error));
    TRY(files_make_directory(tables.text, error));
    database_t *database = nullptr;
    status_t status = database_open(&database, database_path, DATABASE_OFFLINE, error);
    if (status == STATUS_OK) {
        transaction_t copy = transaction_begin(database, TRANSACTION_DURABLE, error);
        sql_run(&copy, "UPDATE jobs SET state = 'queued' WHERE state = 'running'", SQL_NO_VALUES);
        json_t *files = store_list_files(&copy);
        for (size_t i = 0; i < json_array_size(files) && copy.status == STATUS_OK; i++)
            copy_file(store, &copy, json_array_get(files, i), destination);
        json_decref(files);
        status = transaction_end(&copy);
    }
    database_close(database);
    TRY(status);
    TRY(files_sync(datasets.text, error));
    return files_sync(tables.text, error);
}

static void set_flag(void *flag, const char *)
{
    *(bool *)flag = true;
}

status_t backup_write(store_t *store, const char *destination, error_info_t *error)
{
    bool occupied = false;
    files_for_each(destination, set_flag, &occupied);
    if (occupied)
        return set_error(error, ERR_INPUT, "%s is not empty: name a new directory", destination);
    TRY(files_make_directory(destination, error));

    path_t temporary = path_join(destination, STORE_PARTIAL_BACKUP);
    TRY(database_copy(store->database, temporary.text, error));
    TRY(copy_files(store, temporary.text, destination, error));
    path_t token = path_join(store->directory.text, STORE_ADMIN_TOKEN);
    if (access(token.text, F_OK) == 0)
        TRY(files_copy(token.text, path_join(destination, STORE_ADMIN_TOKEN).text, error));
    TRY(files_sync(temporary.text, error));
    if (rename(temporary.text, path_join(destination, STORE_DATABASE).text) != 0)
        return files_set_error("rename", temporary.text, error);
    return files_sync(destination, error);
}
