/* Reads the file that trees/archive.h describes. Every count and offset is validated. */
#pragma once

#include "base/checked_file.h"
#include "trees/archive.h"

typedef struct {
    checked_file_t file;
    archive_header_t header;
    uint64_t *arg_offset;     /* [contigs][1 + draws] */
    archive_contig_t *contig; /* [contigs] */
    float *sample_age;        /* [haplotypes] */
    const char **contig_name, **haplotype_name, **individual_name;
    arena_t arena;
} archive_t;

/* False if the file cannot be read. */
bool archive_has_magic(const char *path);

/* `checksums` may be nullptr. archive_close() is safe afterwards, whatever the status. */
status_t archive_open(archive_t *self, const char *path, const checksums_t *checksums,
                      error_info_t *error);
void archive_close(archive_t *self);

/* `draw` is an index or CONSENSUS. arg_free() is safe afterwards, whatever the status. */
status_t archive_read_arg(const archive_t *self, size_t contig, int draw, arg_t *arg,
                          error_info_t *error);

/* Reads the sites of one contig in a range of bases, in order. */
typedef struct {
    const archive_t *archive;
    const archive_contig_t *contig;
    size_t next, end; /* the sites still to read */

    size_t buffer_first, buffer_end;
    archive_site_t *site_buffer;
    uint8_t *call_buffer; /* nullptr if calls are not read */
    int8_t *call;         /* [haplotypes] of the latest site, as archive_unpack_calls() gives */
} site_reader_t;

/* Check arena->failed afterwards. */
site_reader_t site_reader_create(arena_t *arena, const archive_t *archive, bool with_calls);

/* Selects the sites in the bases (start, end]. */
status_t site_reader_seek(site_reader_t *self, size_t contig, uint32_t start, uint32_t end,
                          error_info_t *error);

/* Call while self->next < self->end. */
status_t site_reader_next(site_reader_t *self, archive_site_t *site, error_info_t *error);
