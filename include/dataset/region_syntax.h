/* The syntax of a region, shared by jobs and by views of their tables. */
#pragma once

#include "base/status.h"
#include "dataset/spans.h"

typedef struct {
    uint32_t (*find)(const void *context, const char *name); /* a contig's index, or NAME_NONE */
    const void *context;
    const char *example_name; /* for messages */
} contig_finder_t;

/* Parses CONTIG, CONTIG:FIRST-LAST, CONTIG:FIRST- or CONTIG:FIRST; the last two run to the contig's
 * end. Positions are 1-based and inclusive, and may be written 2500000, 2,500,000, 2.5e6 or 2.5M.
 * Advances `text` to the comma before another region, or to its end. Errors blame `region`. */
status_t region_parse(const char **text, const contig_finder_t *contigs, span_t *span,
                      error_info_t *error);
