#include "store/datasets.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "dataset/packed.h"

static constexpr int DIGEST_SIZE = 2 * crypto_generichash_BYTES + 1;
static constexpr uint64_t FIRST_CHECKSUMMED_VERSION = 2; /* of the packed format */

/* The digest of a dataset stored before this time is that of the upload, which was not kept. */
#define PACKED_DIGEST_SINCE "2027-01-02T18:03:07"

const catalogue_t datasets_catalogue = {
    .noun = "dataset",
    .subdirectory = STORE_DATASETS,
    .document = {"datasets", "summary", "SELECT number FROM datasets WHERE id = ?1"},
    CATALOGUE("datasets", "format, size_bytes, stored_bytes, num_samples",
              ", digest, summary AS 'summary:json'", "NULL",
              "format || iif(kind = 'map', ' genetic map', '')", "digest"),
};

static status_t compute_digest(const char *path, char digest[DIGEST_SIZE], error_info_t *error)
{
    FILE *file = fopen(path, "rbe");
    if (file == nullptr)
        return files_set_error("read", path, error);
    unsigned char block[1 << 16], hash[crypto_generichash_BYTES];
    crypto_generichash_state state;
    crypto_generichash_init(&state, nullptr, 0, sizeof hash);
    while (!feof(file) && !ferror(file))
        crypto_generichash_update(&state, block, fread(block, 1, sizeof block, file));
    crypto_generichash_final(&state, hash, sizeof hash);
    sodium_bin2hex(digest, DIGEST_SIZE, hash, sizeof hash);
    status_t status = ferror(file) ? files_set_error("read", path, error) : STATUS_OK;
    fclose(file);
    return status;
}

status_t datasets_add(store_t *store, const new_dataset_t *dataset, const char *packed,
                      const json_t *summary, error_info_t *error)
{
    char digest[DIGEST_SIZE];
    TRY(compute_digest(packed, digest, error));
    pthread_mutex_lock(&store->files_lock);
    transaction_t t = store_begin(store, TRANSACTION_DURABLE, error);
    sql_run(
        &t,
        "INSERT INTO datasets (id, owner, name, digest, size_bytes, stored_bytes, kind, format, "
        "num_samples, summary) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7 ->> 'kind', ?7 ->> 'format', "
        "ifnull(json_array_length(?7, '$.samples'), 0), ?7)",
        SQL_VALUES(SQL_TEXT(dataset->id.text), SQL_TEXT(dataset->owner), SQL_TEXT(dataset->name),
                   SQL_TEXT(digest), SQL_INTEGER(dataset->size_bytes),
                   SQL_INTEGER(dataset->stored_bytes), SQL_JSON(summary)));
    store_add_file(store, &t, packed, STORE_DATASETS, digest);
    status_t status = transaction_end(&t);
    pthread_mutex_unlock(&store->files_lock);
    return status;
}

status_t datasets_verify_file(const store_t *store, const json_t *dataset, error_info_t *error)
{
    const char *digest = row_get_text(dataset, "digest");
    char actual[DIGEST_SIZE];
    TRY(compute_digest(store_get_path(store, STORE_DATASETS, digest).text, actual, error));
    if (strcmp(actual, digest) != 0 &&
        strcmp(row_get_text(dataset, "created_at"), PACKED_DIGEST_SINCE) >= 0)
        return set_error(error, ERR_INPUT,
                         "the stored file is damaged: it does not match its checksum. Upload it "
                         "again, or restore it from a backup");
    return STATUS_OK;
}

status_t datasets_verify_if_unchecksummed(const store_t *store, const json_t *dataset,
                                          error_info_t *error)
{
    FILE *file =
        fopen(store_get_path(store, STORE_DATASETS, row_get_text(dataset, "digest")).text, "rbe");
    if (file == nullptr)
        return set_error(
            error, ERR_INPUT,
            "the stored file cannot be opened (%m). Upload it again, or restore it from a backup");
    struct {
        char signature[PACKED_SIGNATURE_BYTES];
        uint64_t version;
    } preamble;
    bool has_checksum =
        fread(&preamble, sizeof preamble, 1, file) == 1 &&
        memcmp(preamble.signature, PACKED_SIGNATURE, sizeof preamble.signature) == 0 &&
        preamble.version >= FIRST_CHECKSUMMED_VERSION && preamble.version <= PACKED_VERSION;
    fclose(file);
    return has_checksum ? STATUS_OK : datasets_verify_file(store, dataset, error);
}
