/* Writes the file that trees/archive.h describes, a contig at a time. */
#pragma once

#include "cohort/cohort.h"
#include "trees/archive.h"

typedef struct {
    FILE *file; /* nullptr if the output is discarded */
    const char *path;
    const cohort_t *cohort;
    const float *sample_age;
    archive_header_t header;
    uint64_t size;
    uint64_t *arg_offset; /* [contigs][1 + draws] the consensus first */
    archive_contig_t *contig;
    const char **contig_name;
    arena_t arena;
} archive_writer_t;

/* With a nullptr `path` nothing is written. The arguments must outlive the writer.
 * archive_writer_free() is safe afterwards, whatever the status. */
status_t archive_writer_open(archive_writer_t *self, const char *path, const cohort_t *cohort,
                             const float *sample_age, size_t draw_count, error_info_t *error);

/* A contig takes each of its draws and its CONSENSUS once, and then its sites. */
status_t archive_write_arg(archive_writer_t *self, int draw, const arg_t *arg, error_info_t *error);
status_t archive_write_sites(archive_writer_t *self, const contig_t *contig,
                             const archive_site_t *site, const uint8_t *packed_calls,
                             error_info_t *error);

status_t archive_writer_finish(archive_writer_t *self, error_info_t *error);

/* Removes the file unless it was finished. */
void archive_writer_free(archive_writer_t *self);
