/* Writes kastore 1.0, the container of tskit's files: named arrays, little-endian. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum : uint8_t {
    KASTORE_INT8 = 0,
    KASTORE_UINT8 = 1,
    KASTORE_INT32 = 4,
    KASTORE_UINT32 = 5,
    KASTORE_FLOAT64 = 9,
} kastore_type_t;

static inline size_t kastore_get_element_size(kastore_type_t type)
{
    return type <= KASTORE_UINT8 ? 1 : type <= KASTORE_UINT32 ? sizeof(uint32_t) : sizeof(double);
}

typedef struct {
    const char *key;
    kastore_type_t type;
    size_t length;    /* in elements */
    const void *data; /* nullptr for zeros */
} kastore_item_t;

/* Sorts `item` by key, and returns the file's `size` bytes from malloc(); nullptr if out of memory.
 */
char *kastore_serialize(kastore_item_t *item, size_t item_count, size_t *size);
