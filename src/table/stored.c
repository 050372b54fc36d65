#include "table/stored.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "table/validate.h"

const table_columns_t *table_get_columns(table_kind_t kind)
{
    static const table_columns_t columns[] = {
        [TABLE_TMRCA] = {.member_count = 2,
                         .member = {"first", "second"},
                         .column_count = 3,
                         .median = 0,
                         .column = {{"median", COLUMN_TIME},
                                    {"lower", COLUMN_TIME},
                                    {"upper", COLUMN_TIME}}},
        [TABLE_GENEALOGY] = {.member_count = 1,
                             .member = {"haplotype"},
                             .column_count = 6,
                             .median = 2,
                             .column = {{"parent", COLUMN_HAPLOTYPE},
                                        {"probability", COLUMN_PROBABILITY},
                                        {"median", COLUMN_TIME},
                                        {"lower", COLUMN_TIME},
                                        {"upper", COLUMN_TIME},
                                        {"breakpoint", COLUMN_EVENT}}},
    };
    return &columns[kind];
}

static uint64_t get_cell_bytes(const stored_header_t *header)
{
    return table_get_columns(header->kind)->column_count * sizeof(uint16_t);
}

stored_offsets_t stored_get_offsets(const stored_header_t *header)
{
    stored_offsets_t at = {.contigs = sizeof *header};
    at.windows = at.contigs + header->contig_count * sizeof(stored_contig_t);
    at.pairs = at.windows + header->window_count * sizeof(stored_window_t);
    at.listed = at.pairs + header->pair_count * sizeof(pair_t);
    at.names = at.listed + header->listed_count * sizeof(uint32_t);
    at.cells = at.names + header->name_bytes;
    uint64_t cells = header->summary_only ? 0 : header->series_count * header->row_count;
    at.end = at.cells + cells * get_cell_bytes(header);
    return at;
}

size_t stored_get_group_width(const stored_header_t *header, size_t group)
{
    return min_size(TABLE_GROUP, header->series_count - group * TABLE_GROUP);
}

uint64_t stored_get_cell_offset(const stored_header_t *header, size_t group, uint64_t row)
{
    uint64_t cell =
        group * TABLE_GROUP * header->row_count + row * stored_get_group_width(header, group);
    return stored_get_offsets(header).cells + cell * get_cell_bytes(header);
}

/* `invalid_part` is nullptr if all is well. */
static status_t reject_invalid(const char *invalid_part, error_info_t *error)
{
    if (invalid_part == nullptr)
        return STATUS_OK;
    return set_error(error, ERR_IO,
                     "the job's table is damaged or incomplete: invalid %s. Run the job again",
                     invalid_part);
}

static status_t read_header(stored_t *self, error_info_t *error)
{
    stored_header_t *header = &self->header;
    TRY(checked_file_read(&self->file, header, sizeof *header, 0, error));
    if (memcmp(header->magic, STORED_MAGIC, sizeof header->magic) != 0)
        return reject_invalid("signature", error);
    if (header->version != STORED_VERSION)
        return set_error(error, ERR_IO,
                         "the job's table is of version %u, and this program reads %d",
                         header->version, STORED_VERSION);
    TRY(reject_invalid(table_validate_header(header, self->file.size_bytes), error));
    self->columns = table_get_columns(header->kind);
    return STATUS_OK;
}

static status_t find_names(stored_t *self, const char *text, const char *end, error_info_t *error)
{
    size_t count = self->header.contig_count + self->header.haplotype_count;
    self->contig_name = calloc(count, sizeof *self->contig_name);
    if (self->contig_name == nullptr)
        return set_memory_error(error);
    self->haplotype_name = self->contig_name + self->header.contig_count;
    for (size_t i = 0; i < count; i++, text++) {
        self->contig_name[i] = text;
        text = memchr(text, '\0', (size_t)(end - text));
        if (text == nullptr)
            return reject_invalid("name", error);
    }
    return STATUS_OK;
}

status_t stored_open(stored_t *self, const char *path, const checksums_t *checksums,
                     error_info_t *error)
{
    *self = (stored_t){};
    TRY(checked_file_open(&self->file, path, checksums, error));
    TRY(read_header(self, error));
    stored_offsets_t at = stored_get_offsets(&self->header);
    TRY(checked_file_verify(&self->file, 0, at.cells, error));
    char *map = mmap(nullptr, at.cells, PROT_READ, MAP_PRIVATE, self->file.descriptor, 0);
    if (map == MAP_FAILED)
        return set_error(error, ERR_IO, "cannot map the job's table: %s", strerror(errno));
    self->map = map;
    self->map_bytes = at.cells;
    self->contig = (const stored_contig_t *)(map + at.contigs);
    self->window = (const stored_window_t *)(map + at.windows);
    self->pair = (const pair_t *)(map + at.pairs);
    self->listed = (const uint32_t *)(map + at.listed);
    TRY(reject_invalid(table_validate_index(self), error));
    return find_names(self, map + at.names, map + at.cells, error);
}

void stored_close(stored_t *self)
{
    free(self->contig_name);
    if (self->map != nullptr)
        munmap(self->map, self->map_bytes);
    checked_file_close(&self->file);
    *self = (stored_t){.file = self->file};
}

rows_t stored_get_rows(const stored_t *self, size_t contig)
{
    const stored_contig_t *record = &self->contig[contig];
    return (rows_t){.count = record->row_count,
                    .listed = record->stride == 0 ? self->listed + record->first_listed : nullptr,
                    .first = record->first,
                    .stride = record->stride};
}

status_t stored_read(const stored_t *self, size_t group, size_t contig, size_t first_row,
                     size_t row_count, uint16_t *code, error_info_t *error)
{
    const stored_header_t *header = &self->header;
    size_t bytes = row_count * stored_get_group_width(header, group) * get_cell_bytes(header);
    uint64_t at = stored_get_cell_offset(header, group, self->contig[contig].first_row + first_row);
    return checked_file_read(&self->file, code, bytes, at, error);
}
