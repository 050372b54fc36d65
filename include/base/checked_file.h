/* Reading a file against a CRC-32 of each of its blocks, so that a small read of a large file costs
 * little and still cannot return corrupted bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

static constexpr size_t CHECKSUM_BLOCK_BYTES = 32 << 10; /* stored checksums depend on it */

typedef struct {
    uint64_t file_bytes;
    size_t block_count;
    uint32_t *crc; /* [block_count] malloc'd */
} checksums_t;

/* checksums_free() is safe afterwards, whatever the result. */
status_t checksums_compute(checksums_t *self, const char *path, error_info_t *error);
void checksums_free(checksums_t *self);

/* Not thread-safe. */
typedef struct {
    int descriptor;
    uint64_t size_bytes;
    uint32_t *expected_crc; /* by block; nullptr if the file has no checksums */
    bool *verified;         /* by block */
} checked_file_t;

/* Copies `checksums`, which may be nullptr. A small file is verified whole, so that corruption is
 * reported before any of it is used. checked_file_close() is safe afterwards, whatever the result.
 */
status_t checked_file_open(checked_file_t *self, const char *path, const checksums_t *checksums,
                           error_info_t *error);
void checked_file_close(checked_file_t *self);

/* Both give ERR_IO if the range is corrupted or extends past the end of the file. */
status_t checked_file_verify(const checked_file_t *self, uint64_t offset, uint64_t size,
                             error_info_t *error);
status_t checked_file_read(const checked_file_t *self, void *buffer, size_t size, uint64_t offset,
                           error_info_t *error);
