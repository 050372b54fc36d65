/* Accounting of every heap allocation in the process, on all threads and in all libraries. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Handlers run inside the allocator, so they must not allocate or return. */
typedef void allocation_handler_t(size_t requested_bytes);

/* Calls `handler` once the bytes allocated from now on, less those freed, exceed `budget_bytes`.
 * Call it before starting any thread. */
void allocation_set_budget(uint64_t budget_bytes, allocation_handler_t *handler);

/* Calls `handler` when a thread keeps retrying an allocation that fails. OpenBLAS retries for ever
 * if the address space has no capacity for its buffer. */
void allocation_set_livelock_handler(allocation_handler_t *handler);
