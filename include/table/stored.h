/* The packed table on disk, in the machine's own byte order:
 *
 *     header, contigs, windows, pairs, listed positions, names, cells
 *
 * Names end in NUL, the contigs' first. Cells are 16-bit codes, [group][row][column][series], with
 * rows counted through all contigs and TABLE_GROUP series in every group but the last. */
#pragma once

#include <math.h>

#include "base/checked_file.h"
#include "base/memory.h"
#include "table/writer.h"

#define STORED_MAGIC "ESCTABLE"
static constexpr int STORED_VERSION = 1;
static constexpr int TABLE_MAX_COLUMNS = 6;

/* ---- columns and codes ---- */

typedef enum { COLUMN_TIME, COLUMN_PROBABILITY, COLUMN_EVENT, COLUMN_HAPLOTYPE } column_type_t;

typedef struct {
    size_t member_count; /* the haplotypes that name a series */
    const char *member[2];
    size_t column_count, median; /* `median` is the column that the summary is of */
    struct {
        const char *name;
        column_type_t type; /* an event is a probability that adds up along the genome */
    } column[TABLE_MAX_COLUMNS];
} table_columns_t;

const table_columns_t *table_get_columns(table_kind_t kind);

/* A haplotype's code is its number. Any other value's is CODE_ONE + CODES_PER_LN ln(value). */
static constexpr int CODE_ONE = 1 << 15;
static constexpr int CODES_PER_LN = 1024;
static constexpr int CODES = 1 << 16;

static inline double code_ln(double code)
{
    return (code - CODE_ONE) / CODES_PER_LN;
}

static inline uint16_t code_of_ln(float ln_value)
{
    float code = ln_value * CODES_PER_LN + (CODE_ONE + 0.5F);
    code = code > 0 ? code : 0;
    return (uint16_t)(int32_t)(code < CODES - 1 ? code : CODES - 1);
}

/* ---- the file ---- */

typedef struct {
    char magic[8]; /* written last */
    uint32_t version, kind, window_bp, summary_only;
    uint64_t contig_count, haplotype_count, series_count, row_count;
    uint64_t window_count, pair_count, listed_count, name_bytes;
} stored_header_t;

typedef struct {
    uint32_t start, end;
    uint32_t first, stride; /* as in rows_t; a stride of 0 means that the rows are listed */
    uint64_t row_count, first_row, first_listed;
    uint64_t first_window; /* the one that contains base start + 1 */
} stored_contig_t;

/* Sums of integers, so that the order in which threads add to them changes nothing. */
typedef struct {
    uint64_t cells, code_sum, young;
} stored_window_t;

/* Where each part starts, in bytes. */
typedef struct {
    uint64_t contigs, windows, pairs, listed, names, cells, end;
} stored_offsets_t;

stored_offsets_t stored_get_offsets(const stored_header_t *header);

/* How many series a group has, and where one of its rows lies. */
size_t stored_get_group_width(const stored_header_t *header, size_t group);
uint64_t stored_get_cell_offset(const stored_header_t *header, size_t group, uint64_t row);

/* Windows are (k width, (k + 1) width], cut to the contig. */
static inline size_t stored_find_window(const stored_contig_t *contig, uint32_t window_bp,
                                        uint32_t position)
{
    return contig->first_window + (position - 1) / window_bp - contig->start / window_bp;
}

/* A file open for reading. All but the cells are mapped. */
typedef struct {
    checked_file_t file;
    void *map;
    size_t map_bytes;
    stored_header_t header;
    const table_columns_t *columns;
    const stored_contig_t *contig;
    const stored_window_t *window;
    const pair_t *pair;
    const uint32_t *listed;
    const char **contig_name, **haplotype_name;
} stored_t;

/* Validates all but the cells, which cannot make a reader fail. With `checksums`, which may be
 * nullptr, each part is also verified before it is used. stored_close() is safe afterwards,
 * whatever the result. */
status_t stored_open(stored_t *self, const char *path, const checksums_t *checksums,
                     error_info_t *error);
void stored_close(stored_t *self);

rows_t stored_get_rows(const stored_t *self, size_t contig);

/* The haplotypes of a series; the same one twice, if it has only one. */
static inline pair_t stored_get_members(const stored_t *self, uint32_t series)
{
    return self->header.pair_count > 0 ? self->pair[series] : (pair_t){series, series};
}

/* Reads [row_count][columns][the group's width]; `first_row` is within the contig. */
status_t stored_read(const stored_t *self, size_t group, size_t contig, size_t first_row,
                     size_t row_count, uint16_t *code, error_info_t *error);
