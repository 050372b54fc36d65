/* Checks of every count, offset and index in a stored table that a reader relies on. Each returns
 * nullptr, or the name of the first invalid part. */
#pragma once

#include "table/stored.h"

/* After this passes, stored_get_offsets() cannot overflow. */
const char *table_validate_header(const stored_header_t *header, uint64_t file_bytes);

/* For a table with a valid header, whose arrays are mapped. */
const char *table_validate_index(const stored_t *table);
