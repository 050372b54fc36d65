#include "base/memory.h"

#include <stdckdint.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static constexpr int ALIGNMENT = 64;
static constexpr int HUGE_PAGE = 2 << 20;

struct arena_block {
    struct arena_block *next;
};

/* Large arrays are faulted in and walked faster on huge pages. A refusal does no harm. */
static void advise_huge_pages(char *start, size_t bytes)
{
    size_t skipped = -(uintptr_t)start % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise(start + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void *arena_alloc(arena_t *self, size_t count, size_t size)
{
    /* calloc, not aligned_alloc: large arrays then cost nothing until they are touched. */
    size_t bytes = 0;
    struct arena_block *block = nullptr;
    if (!ckd_mul(&bytes, count, size) && bytes < PTRDIFF_MAX - ALIGNMENT)
        block = calloc(1, bytes + ALIGNMENT);
    if (block == nullptr) {
        self->failed = true;
        return nullptr;
    }
    advise_huge_pages((char *)block, bytes);
    block->next = self->blocks;
    self->blocks = block;
    return (char *)block + (ALIGNMENT - (uintptr_t)block % ALIGNMENT);
}

char *arena_string(arena_t *self, const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = arena_alloc(self, size, 1);
    return copy == nullptr ? nullptr : memcpy(copy, text, size);
}

void arena_free(arena_t *self)
{
    while (self->blocks != nullptr) {
        struct arena_block *next = self->blocks->next;
        free(self->blocks);
        self->blocks = next;
    }
    self->failed = false;
}

bool array_grow(void *array, size_t *capacity, size_t needed, size_t size)
{
    size_t count = max_size(needed, *capacity + *capacity / 2 + 8);
    void *items = nullptr;
    memcpy(&items, array, sizeof items);
    items = reallocarray(items, count, size);
    if (items == nullptr)
        return false;
    memcpy(array, &items, sizeof items);
    *capacity = count;
    return true;
}
