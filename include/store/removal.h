/* Deleting a dataset or a job. It works on a full disk, and leaves nothing of the item in the
 * database or beside it. */
#pragma once

#include "store/catalogue.h"

/* ERR_INPUT while unfinished jobs need the item, unless `force` is set: those jobs are then marked
 * as cancelled. `cancelled_jobs` is a new array of their {"id"} on success, else nullptr. */
status_t removal_delete_item(store_t *store, const catalogue_t *catalogue, const char *id,
                             bool force, json_t **cancelled_jobs, error_info_t *error);
