/* One ARG of an archive as a tskit tree sequence (file format 12.7). */
#pragma once

#include "trees/archive_reader.h"

/* `draw` is an index or CONSENSUS. On success `*file` has `*size` bytes from malloc(). */
status_t tskit_file_build(const archive_t *archive, size_t contig, int draw, char **file,
                          size_t *size, error_info_t *error);
