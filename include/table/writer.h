/* Writing a job's table: for each series (a pair, or a haplotype) and each row (a position), a few
 * numbers. They go to a packed file in tiles, in any order, so the table is never held whole.
 * table/stream.h reads it back. Times and probabilities are stored to one part in 2,000. */
#pragma once

#include <jansson.h>

#include "cohort/track.h"
#include "tmrca/rows.h"

/* The columns of each kind, in the order that tiles give them. Times are given as ln(generations)
 * and `parent` as the number of a haplotype. */
typedef enum {
    TABLE_TMRCA,     /* series are pairs:      median lower upper */
    TABLE_GENEALOGY, /* series are haplotypes: parent probability median lower upper breakpoint */
} table_kind_t;

static constexpr int TABLE_GROUP = 16; /* series that are stored side by side */

/* The arrays must outlive the writer. */
typedef struct {
    table_kind_t kind;
    const cohort_t *cohort; /* names the contigs and the haplotypes */
    const rows_t *rows;     /* [cohort->contig_count]; a contig may have none */
    size_t series_count;
    const pair_t *pair; /* [series_count] for TABLE_TMRCA; otherwise series i is haplotype i */

    /* The summary of `median` over all series, in windows of this width; 0 for no summary. */
    uint32_t window_bp;
    double young_gen;  /* the summary counts medians below this */
    bool summary_only; /* the rows themselves are not stored */
} table_layout_t;

/* value[(row * columns + column) * stride + series], counted from the tile's first row and series.
 */
typedef struct {
    size_t contig;
    size_t first_row, row_count;       /* within the contig */
    size_t first_series, series_count; /* whole groups, but for the table's last */
    size_t stride;
    const float *value;
} table_tile_t;

typedef struct table_writer table_writer_t;

/* Gives the size on disk, and rejects a table that is too large. The error names `stride`, with
 * one that would fit, or for a genealogy `region`. */
status_t table_check(const table_layout_t *layout, uint64_t *bytes, error_info_t *error);

/* With a nullptr path the tiles are dropped. table_writer_free() is safe afterwards, whatever the
 * result. */
status_t table_create(table_writer_t **out, const char *path, const table_layout_t *layout,
                      error_info_t *error);

/* Write each cell once. Threads may call this at the same time. */
status_t table_write(table_writer_t *self, const table_tile_t *tile, error_info_t *error);

/* Completes the file, and sets `table` in the object `into` (schemas/table.json). Syncing the file
 * is left to a caller who means to keep it. */
status_t table_finish(table_writer_t *self, json_t *into, error_info_t *error);

/* Removes the file, unless it was finished. */
void table_writer_free(table_writer_t *self);
