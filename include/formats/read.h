/* Reading a file of any supported format. */
#pragma once

#include "dataset/dataset.h"

/* The records that are needed. A VCF or BCF file with an index beside it is read only there. */
typedef struct excerpt_request {
    const char *region; /* nullptr for all */
    uint32_t flank_bp;  /* added to each side of each region */
    const char *path;   /* set by dataset_read() */
} excerpt_request_t;

typedef struct {
    const char *label;  /* names the file in messages; nullptr for its path */
    uint64_t max_bytes; /* limit on the decompressed size; 0 for none */
    size_t threads;
    excerpt_request_t excerpt;
} dataset_options_t;

/* Reads any supported format, the packed one included, told from the content. A parser may abort
 * on a damaged file, so a daemon calls this in a child process unless the file is packed. */
status_t dataset_read(dataset_t **self, const char *path, const dataset_options_t *options,
                      error_info_t *error);
