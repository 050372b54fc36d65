/* Allocation: arenas for arrays that die together, and growing arrays. */
#pragma once

#include <stddef.h>

#include "base/status.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zero-initialise. Allocate several arrays, then test `failed` once. Not thread-safe. */
typedef struct {
    struct arena_block *blocks;
    bool failed;
} arena_t;

/* Zeroed and aligned to 64 bytes; nullptr, with `failed` set, if allocation fails. */
void *arena_alloc(arena_t *self, size_t count, size_t size);
#define arena_array(self, type, count) ((type *)arena_alloc(self, count, sizeof(type)))

char *arena_string(arena_t *self, const char *text);

/* Releases every allocation, and leaves the arena ready for use. */
void arena_free(arena_t *self);

/* Ensures capacity for `needed` elements in a malloc'd array, growing it geometrically. `array` is
 * the address of the pointer, which may be nullptr. On failure the array is unchanged. */
[[nodiscard]] bool array_grow(void *array, size_t *capacity, size_t needed, size_t size);
#define array_reserve(array, capacity, needed)                                                     \
    ((needed) <= *(capacity) || array_grow(array, capacity, needed, sizeof **(array)))

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t divide_up(size_t count, size_t unit)
{
    return (count + unit - 1) / unit;
}
