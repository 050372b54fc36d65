/* Reading a packed table as text, a piece at a time, in memory that does not grow with it. */
#pragma once

#include <stdio.h>

#include "base/checked_file.h"

/* Each string is as the user typed it, or nullptr. An error names the member in its field. */
typedef struct {
    /* tsv             the rows, by contig, position and series (the default)
     * json            thinned for plotting (schemas/track.json); the default if `bins` is given
     * summary         the summary in windows, as a table
     * bedgraph        its mean ln TMRCA
     * bedgraph-young  its fraction of young pairs */
    const char *format;
    const char
        *region; /* CONTIG or CONTIG:FROM-TO; nullptr for all, or for json the first contig */

    /* Haplotypes or samples, with commas between. Keeps the series that lie among them; a single
     * haplotype keeps all its pairs. */
    const char *haplotypes;
    const char *bins; /* for json: at most this many, from 1 to 4,000; 1,000 by default */

    /* An arg job's archive has the formats tsv (allele ages), json (schemas/arg-track.json), tree
     * (schemas/tree.json, at `position`) and trees (a tskit file). With no `draw`, the last two
     * give the consensus. */
    const char *contig, *draw, *position;

    const checksums_t *checksums; /* of the file, which is verified as it is read; or nullptr */
} table_query_t;

typedef struct table_stream table_stream_t;

/* Validates the query and the file's index, so that only corrupted cells can stop the reading. The
 * query need not outlive the call. table_stream_free() is safe afterwards, whatever the result. */
status_t table_stream_open(table_stream_t **out, const char *path, const table_query_t *query,
                           error_info_t *error);

/* Static strings; the extension has its dot. */
const char *table_stream_media_type(const table_stream_t *self);
const char *table_stream_extension(const table_stream_t *self);

/* The text that opening has produced, which for a tree sequence is the whole file. */
size_t table_stream_get_buffered_bytes(const table_stream_t *self);

/* Copies up to `size` bytes. `length` is 0 only at the end. */
status_t table_stream_read(table_stream_t *self, char *buffer, size_t size, size_t *length,
                           error_info_t *error);

void table_stream_free(table_stream_t *self);

/* The whole of a stream, written to `out`. */
status_t table_export(const char *path, const table_query_t *query, FILE *out, error_info_t *error);
