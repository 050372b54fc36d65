#include "store/recovery.h"

#include <stdio.h>
#include <unistd.h>

#include "store/checksums.h"

static path_t get_quarantine_directory(const store_t *store, const char *subdirectory)
{
    return store_get_path(store, STORE_QUARANTINE, subdirectory);
}

status_t recovery_apply_removals(store_t *store, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_RECLAIM, error);
    json_t *rows =
        sql_get_rows(&t, "DELETE FROM removals RETURNING directory, name", SQL_NO_VALUES);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *subdirectory = row_get_text(json_array_get(rows, i), "directory");
        const char *name = row_get_text(json_array_get(rows, i), "name");
        if (store_references_file(&t, subdirectory, name) || t.status != STATUS_OK)
            continue;
        unlink(store_get_path(store, subdirectory, name).text);
        unlink(path_join(get_quarantine_directory(store, subdirectory).text, name).text);
        (void)files_sync(path_join(store->directory.text, subdirectory).text, &(error_info_t){});
    }
    json_decref(rows);
    return transaction_end(&t);
}

typedef struct {
    store_t *store;
    transaction_t *transaction;
    const char *subdirectory;
    recovery_report_t *report;
} directory_scan_t;

/* A file that cannot be moved, on a full disk for example, stays until the next start. */
static void quarantine_if_unreferenced(void *context, const char *name)
{
    const directory_scan_t *scan = context;
    if (store_references_file(scan->transaction, scan->subdirectory, name) ||
        scan->transaction->status != STATUS_OK)
        return;
    path_t directory = get_quarantine_directory(scan->store, scan->subdirectory);
    path_t target = path_join(directory.text, name);
    if (access(target.text, F_OK) == 0)
        target = path_add_suffix(path_add_suffix(target.text, ".").text, store_new_id().text);
    if (files_make_directory(directory.text, &(error_info_t){}) == STATUS_OK &&
        rename(store_get_path(scan->store, scan->subdirectory, name).text, target.text) == 0)
        scan->report->quarantined_count++;
}

static void restore_missing_files(store_t *store, transaction_t *t, recovery_report_t *report)
{
    json_t *files = store_list_files(t);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *subdirectory = row_get_text(json_array_get(files, i), "directory");
        const char *name = row_get_text(json_array_get(files, i), "name");
        path_t path = store_get_path(store, subdirectory, name);
        if (access(path.text, F_OK) == 0)
            continue;
        path_t quarantined = path_join(get_quarantine_directory(store, subdirectory).text, name);
        if (rename(quarantined.text, path.text) == 0)
            report->restored_count++;
        else
            report->missing_count++;
    }
    json_decref(files);
}

static status_t reconcile_files(store_t *store, recovery_report_t *report, error_info_t *error)
{
    const char *subdirectories[] = {STORE_DATASETS, STORE_TABLES};
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    for (size_t i = 0; i < COUNT_OF(subdirectories) && t.status == STATUS_OK; i++) {
        path_t directory = path_join(store->directory.text, subdirectories[i]);
        t.status = files_make_directory(directory.text, error);
        files_for_each(directory.text, quarantine_if_unreferenced,
                       &(directory_scan_t){store, &t, subdirectories[i], report});
    }
    restore_missing_files(store, &t, report);
    return transaction_end(&t);
}

status_t recovery_run(store_t *store, recovery_report_t *report, error_info_t *error)
{
    *report = (recovery_report_t){};
    path_t scratch = path_join(store->directory.text, STORE_SCRATCH);
    TRY(files_make_directory(scratch.text, error));
    files_empty_directory(scratch.text);
    TRY(recovery_apply_removals(store, error));
    TRY(reconcile_files(store, report, error));
    TRY(checksums_add_missing(store, error));
    database_scrub(store->database); /* also allocates the log's reserve */
    return STATUS_OK;
}
