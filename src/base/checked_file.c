#include "base/checked_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

static constexpr uint64_t MAX_EAGER_VERIFY_BYTES = 32 << 20; /* about 10 ms */

#define DAMAGED "the stored file is damaged: "
#define REMEDY ". Restore it from a backup, or run the job again"

static status_t read_exactly(const checked_file_t *self, void *buffer, size_t size, uint64_t offset,
                             error_info_t *error)
{
    ssize_t byte_count = pread(self->descriptor, buffer, size, (off_t)offset);
    if (byte_count < 0)
        return set_error(error, ERR_IO, "cannot read the stored file: %m");
    if ((size_t)byte_count < size)
        return set_error(error, ERR_IO, DAMAGED "it ends before byte %" PRIu64 REMEDY,
                         offset + size);
    return STATUS_OK;
}

/* `data` is the block's content, or nullptr to read it. */
static status_t compute_block_crc(const checked_file_t *self, size_t block, const char *data,
                                  uint32_t *crc, error_info_t *error)
{
    char buffer[CHECKSUM_BLOCK_BYTES];
    uint64_t offset = block * CHECKSUM_BLOCK_BYTES;
    size_t size = min_size(CHECKSUM_BLOCK_BYTES, self->size_bytes - offset);
    if (data == nullptr)
        TRY(read_exactly(self, buffer, size, offset, error));
    *crc = libdeflate_crc32(0, data != nullptr ? data : buffer, size);
    return STATUS_OK;
}

status_t checksums_compute(checksums_t *self, const char *path, error_info_t *error)
{
    checked_file_t file;
    status_t status = checked_file_open(&file, path, nullptr, error);
    size_t block_count = divide_up(file.size_bytes, CHECKSUM_BLOCK_BYTES);
    *self = (checksums_t){file.size_bytes, block_count, calloc(block_count + 1, sizeof *self->crc)};
    if (status == STATUS_OK && self->crc == nullptr)
        status = set_memory_error(error);
    for (size_t block = 0; block < block_count && status == STATUS_OK; block++)
        status = compute_block_crc(&file, block, nullptr, &self->crc[block], error);
    checked_file_close(&file);
    return status;
}

void checksums_free(checksums_t *self)
{
    free(self->crc);
    *self = (checksums_t){};
}

status_t checked_file_open(checked_file_t *self, const char *path, const checksums_t *checksums,
                           error_info_t *error)
{
    *self = (checked_file_t){.descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    struct stat info;
    if (self->descriptor < 0 || fstat(self->descriptor, &info) != 0)
        return set_error(error, ERR_IO, "cannot open the stored file: %m" REMEDY);
    self->size_bytes = (uint64_t)info.st_size;
    if (checksums == nullptr)
        return STATUS_OK;
    size_t block_count = divide_up(self->size_bytes, CHECKSUM_BLOCK_BYTES);
    if (self->size_bytes != checksums->file_bytes || block_count != checksums->block_count)
        return set_error(error, ERR_IO,
                         DAMAGED "it has %" PRIu64 " bytes, expected %" PRIu64 REMEDY,
                         self->size_bytes, checksums->file_bytes);
    self->expected_crc = calloc(block_count + 1, sizeof *self->expected_crc);
    self->verified = calloc(block_count + 1, sizeof *self->verified);
    if (self->expected_crc == nullptr || self->verified == nullptr)
        return set_memory_error(error);
    memcpy(self->expected_crc, checksums->crc, block_count * sizeof *self->expected_crc);
    return self->size_bytes <= MAX_EAGER_VERIFY_BYTES
               ? checked_file_verify(self, 0, self->size_bytes, error)
               : STATUS_OK;
}

void checked_file_close(checked_file_t *self)
{
    if (self->descriptor >= 0)
        close(self->descriptor);
    free(self->expected_crc);
    free(self->verified);
    *self = (checked_file_t){.descriptor = -1};
}

/* `data` is the content of the range, or nullptr. Blocks that it covers are not read again. */
static status_t verify_range(const checked_file_t *self, const char *data, uint64_t offset,
                             uint64_t size, error_info_t *error)
{
    if (offset > self->size_bytes || size > self->size_bytes - offset)
        return set_error(error, ERR_IO, DAMAGED "it ends at byte %" PRIu64 REMEDY,
                         self->size_bytes);
    if (self->expected_crc == nullptr)
        return STATUS_OK;
    size_t end_block = divide_up(offset + size, CHECKSUM_BLOCK_BYTES);
    for (size_t block = offset / CHECKSUM_BLOCK_BYTES; block < end_block; block++) {
        if (self->verified[block])
            continue;
        uint64_t start = block * CHECKSUM_BLOCK_BYTES;
        bool covered =
            data != nullptr && start >= offset && start + CHECKSUM_BLOCK_BYTES <= offset + size;
        uint32_t crc = 0;
        TRY(compute_block_crc(self, block, covered ? data + (start - offset) : nullptr, &crc,
                              error));
        if (crc != self->expected_crc[block])
            return set_error(error, ERR_IO,
                             DAMAGED "checksum mismatch in the block at byte %" PRIu64 REMEDY,
                             start);
        self->verified[block] = true;
    }
    return STATUS_OK;
}

status_t checked_file_verify(const checked_file_t *self, uint64_t offset, uint64_t size,
                             error_info_t *error)
{
    return verify_range(self, nullptr, offset, size, error);
}

status_t checked_file_read(const checked_file_t *self, void *buffer, size_t size, uint64_t offset,
                           error_info_t *error)
{
    TRY(read_exactly(self, buffer, size, offset, error));
    return verify_range(self, buffer, offset, size, error);
}
