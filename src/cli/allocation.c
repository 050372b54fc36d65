/* The program defines malloc() and its relatives, which count and forward to glibc's. A sanitizer
 * defines them itself, and calls hooks instead. */
#include "allocation.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/sanitizer.h"

static int64_t budget; /* bytes; 0 while nothing is counted */
static _Atomic int64_t allocated_bytes;
static allocation_handler_t *budget_handler, *livelock_handler;

static void add_allocated_bytes(size_t bytes)
{
    if (atomic_fetch_add_explicit(&allocated_bytes, (int64_t)bytes, memory_order_relaxed) >
        budget - (int64_t)bytes)
        budget_handler(bytes);
}

static void subtract_allocated_bytes(size_t bytes)
{
    atomic_fetch_sub_explicit(&allocated_bytes, (int64_t)bytes, memory_order_relaxed);
}

/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
#if SANITIZER_ENABLED

size_t __sanitizer_get_allocated_size(const volatile void *block);
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *));

static void count_allocation(const volatile void *, size_t bytes)
{
    add_allocated_bytes(bytes);
}

static void count_release(const volatile void *block)
{
    subtract_allocated_bytes(__sanitizer_get_allocated_size(block));
}

#else

static constexpr unsigned MAX_CONSECUTIVE_FAILURES = 1000;

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static void *count_allocation(void *block, size_t requested_bytes)
{
    static thread_local unsigned failure_count;
    failure_count = block == nullptr ? failure_count + 1 : 0;
    if (failure_count > MAX_CONSECUTIVE_FAILURES && livelock_handler != nullptr)
        livelock_handler(requested_bytes);
    if (budget > 0)
        add_allocated_bytes(malloc_usable_size(block));
    return block;
}

void *malloc(size_t size)
{
    return count_allocation(__libc_malloc(size), size);
}

void *calloc(size_t count, size_t size)
{
    return count_allocation(__libc_calloc(count, size), count * size);
}

void *realloc(void *block, size_t size)
{
    size_t old_bytes = budget > 0 ? malloc_usable_size(block) : 0;
    void *resized = __libc_realloc(block, size);
    if (old_bytes > 0 && (resized != nullptr || size == 0))
        subtract_allocated_bytes(old_bytes);
    return count_allocation(resized, size);
}

void *memalign(size_t alignment, size_t size)
{
    return count_allocation(__libc_memalign(alignment, size), size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    void *allocated = memalign(alignment, size);
    if (allocated == nullptr)
        return errno;
    *block = allocated;
    return 0;
}

void free(void *block)
{
    if (budget > 0)
        subtract_allocated_bytes(malloc_usable_size(block));
    __libc_free(block);
}

#endif
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */

void allocation_set_budget(uint64_t budget_bytes, allocation_handler_t *handler)
{
    budget_handler = handler;
    budget = (int64_t)budget_bytes;
#if SANITIZER_ENABLED
    __sanitizer_install_malloc_and_free_hooks(count_allocation, count_release);
#endif
}

void allocation_set_livelock_handler(allocation_handler_t *handler)
{
    livelock_handler = handler;
}
