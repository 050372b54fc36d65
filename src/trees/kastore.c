#include "trees/kastore.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

static constexpr size_t ARRAY_ALIGNMENT = 8;

typedef struct {
    unsigned char magic[8];
    uint16_t major_version, minor_version;
    uint32_t item_count;
    uint64_t file_size, reserved[5];
} header_t;

typedef struct {
    uint64_t type, key_offset, key_length, array_offset, array_length, reserved[3];
} descriptor_t;

static_assert(sizeof(header_t) == 64 && sizeof(descriptor_t) == 64);

static size_t count_array_bytes(const kastore_item_t *item)
{
    return item->length * kastore_get_element_size(item->type);
}

static size_t align_offset(size_t offset)
{
    return divide_up(offset, ARRAY_ALIGNMENT) * ARRAY_ALIGNMENT;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const kastore_item_t *)a)->key, ((const kastore_item_t *)b)->key);
}

char *kastore_serialize(kastore_item_t *item, size_t item_count, size_t *size)
{
    qsort(item, item_count, sizeof *item, compare_keys);
    size_t key_offset = sizeof(header_t) + item_count * sizeof(descriptor_t);
    size_t array_offset = key_offset;
    for (size_t i = 0; i < item_count; i++)
        array_offset += strlen(item[i].key);
    *size = array_offset;
    for (size_t i = 0; i < item_count; i++)
        *size = align_offset(*size) + count_array_bytes(&item[i]);
    char *file = calloc(*size, 1);
    if (file == nullptr)
        return nullptr;

    const header_t header = {.magic = {0x89, 'K', 'A', 'S', '\r', '\n', 0x1a, '\n'},
                             .major_version = 1,
                             .item_count = (uint32_t)item_count,
                             .file_size = *size};
    memcpy(file, &header, sizeof header);
    for (size_t i = 0; i < item_count; i++) {
        const descriptor_t descriptor = {.type = item[i].type,
                                         .key_offset = key_offset,
                                         .key_length = strlen(item[i].key),
                                         .array_offset = align_offset(array_offset),
                                         .array_length = item[i].length};
        memcpy(file + sizeof header + i * sizeof descriptor, &descriptor, sizeof descriptor);
        memcpy(file + key_offset, item[i].key, descriptor.key_length);
        if (item[i].data != nullptr)
            memcpy(file + descriptor.array_offset, item[i].data, count_array_bytes(&item[i]));
        key_offset += descriptor.key_length;
        array_offset = descriptor.array_offset + count_array_bytes(&item[i]);
    }
    return file;
}
