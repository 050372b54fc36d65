/* A consistent copy of the state, taken while the service runs. */
#pragma once

#include "store/store.h"

/* `destination` must be new or empty, and becomes a state directory. Its database is renamed last,
 * so an interrupted copy cannot be mistaken for a complete one. A stored file that is missing or
 * unreadable is skipped: verify_store() on the copy lists those. */
status_t backup_write(store_t *store, const char *destination, error_info_t *error);
