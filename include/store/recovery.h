/* Reconciling the files in the state directory with the database. No file is deleted only because
 * the database does not reference it: the database may be the part that is wrong. */
#pragma once

#include "store/store.h"

typedef struct {
    size_t quarantined_count; /* files with no row, moved to STORE_QUARANTINE */
    size_t restored_count;    /* files moved back, because a row references them again */
    size_t missing_count;     /* files that a row references, and that are nowhere */
} recovery_report_t;

/* Run by the owner before it serves. Also empties STORE_SCRATCH, and adds the checksums that an
 * earlier release did not store. */
status_t recovery_run(store_t *store, recovery_report_t *report, error_info_t *error);

/* Removes the files that committed deletions have listed. Call it with `files_lock` held. */
status_t recovery_apply_removals(store_t *store, error_info_t *error);
