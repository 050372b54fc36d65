/* The part of an arg job's archive that a query asks for, and the formats that it can take. */
#pragma once

#include <htslib/kstring.h>
#include <jansson.h>

#include "table/query.h"
#include "table/stream.h"
#include "trees/archive_reader.h"

typedef struct {
    archive_t archive;
    arena_t arena; /* lasts as long as the view */
    table_region_t region;
    size_t bins;
    int draw;          /* an index, or CONSENSUS */
    uint32_t position; /* 0 if the query has none */
} arg_view_t;

/* As table_format_t. A format that `open` writes whole has no `next`. */
typedef struct {
    const char *name, *media_type, *extension;
    status_t (*open)(void **state, arg_view_t *view, kstring_t *text, error_info_t *error);
    status_t (*next)(void *state, kstring_t *text, error_info_t *error);
} arg_format_t;

extern const arg_format_t arg_format_ages, arg_format_track, arg_format_tree;

/* arg_view_close() is safe afterwards, whatever the status. */
status_t arg_view_open(arg_view_t *self, const char *path, const table_query_t *query,
                       error_info_t *error);
void arg_view_close(arg_view_t *self);

status_t arg_format_find(const arg_format_t **format, const char *name, error_info_t *error);

/* Appends `document` and a newline. Takes the reference, which is nullptr if building it failed. */
status_t arg_view_append_json(kstring_t *text, json_t *document, error_info_t *error);
