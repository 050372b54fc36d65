/* Parses the members of a table_query_t. An error names the member in its field. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

/* The contigs of a stored file; there is at least one. */
typedef struct {
    const char *const *name;
    size_t count;
} contig_names_t;

typedef struct {
    size_t first_contig, end_contig;
    uint32_t start, end; /* (start, end] of each of those contigs; may extend past them */
} table_region_t;

static inline bool query_is_set(const char *text)
{
    return text != nullptr && *text != '\0';
}

/* The index of the contig, with or without its "chr"; -1 if there is none. */
int query_find_contig(const contig_names_t *contigs, const char *name);

/* Selects everything if `text` is not set. */
status_t query_parse_region(table_region_t *region, contig_names_t contigs, const char *text,
                            error_info_t *error);

status_t query_parse_integer(size_t *value, const char *text, const char *field, size_t min,
                             size_t max, error_info_t *error);

/* Gives the default if `text` is not set. */
status_t query_parse_bins(size_t *bins, const char *text, error_info_t *error);
