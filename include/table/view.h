/* The part of a packed table that a query asks for. */
#pragma once

#include "table/query.h"
#include "table/stored.h"
#include "table/stream.h"

typedef struct {
    stored_t table;
    arena_t arena; /* lasts as long as the view */
    table_region_t region;
    size_t series_count;
    uint32_t *series; /* [series_count] increasing */
    size_t bins;
} view_t;

/* view_close() is safe afterwards, whatever the result. */
status_t view_open(view_t *self, const char *path, const table_query_t *query, error_info_t *error);
void view_close(view_t *self);

/* The view's part of one contig; start == end if it has none. */
cohort_range_t view_get_range(const view_t *self, size_t contig);

/* Whether, in an increasing list, series[i] is the first of its group. */
static inline bool starts_group(const uint32_t *series, size_t i)
{
    return i == 0 || series[i] / TABLE_GROUP != series[i - 1] / TABLE_GROUP;
}
