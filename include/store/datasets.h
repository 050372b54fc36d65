/* Uploaded files, kept packed. Uploads that pack to the same bytes share one file. */
#pragma once

#include "store/catalogue.h"

/* Rows are the API's DatasetRow; one read alone also has "digest" and "summary". */
extern const catalogue_t datasets_catalogue;

typedef struct {
    store_id_t id;
    const char *owner, *name;
    uint64_t size_bytes, stored_bytes;
} new_dataset_t;

/* Takes over the synced scratch file `packed`. It does the same work whether or not the file is
 * already stored, so the time taken tells one user nothing of another's data. */
status_t datasets_add(store_t *store, const new_dataset_t *dataset, const char *packed,
                      const json_t *summary, error_info_t *error);

/* Both take a row with "digest" and "created_at". The first fails unless the packed file matches
 * its digest. The second skips that for a format with a checksum, which opening it verifies. */
status_t datasets_verify_file(const store_t *store, const json_t *dataset, error_info_t *error);
status_t datasets_verify_if_unchecksummed(const store_t *store, const json_t *dataset,
                                          error_info_t *error);
