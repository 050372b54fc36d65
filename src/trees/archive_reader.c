#include "trees/archive_reader.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static constexpr size_t BUFFER_SITES = 512;

static status_t set_corruption_error(const char *part, error_info_t *error)
{
    return set_error(error, ERR_IO, "the job's trees are corrupt: invalid %s; run the job again",
                     part);
}

/* Reads at `*offset`, and advances it. */
static status_t read_next(const archive_t *self, void *data, size_t size, uint64_t *offset,
                          error_info_t *error)
{
    *offset += size;
    return checked_file_read(&self->file, data, size, *offset - size, error);
}

bool archive_has_magic(const char *path)
{
    char magic[sizeof ARCHIVE_MAGIC - 1];
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_read = read(fd, magic, sizeof magic) == sizeof magic;
    close(fd);
    return is_read && memcmp(magic, ARCHIVE_MAGIC, sizeof magic) == 0;
}

static size_t count_args(const archive_header_t *header)
{
    return header->contig_count * (1 + (size_t)header->draw_count);
}

static status_t read_header(archive_t *self, uint64_t file_size, error_info_t *error)
{
    const archive_header_t *header = &self->header;
    TRY(checked_file_read(&self->file, &self->header, sizeof *header, 0, error));
    if (memcmp(header->magic, ARCHIVE_MAGIC, sizeof header->magic) != 0)
        return set_corruption_error("magic number", error);
    if (header->version != ARCHIVE_VERSION)
        return set_error(error, ERR_IO,
                         "the job's trees have version %u, and this program reads %u",
                         header->version, ARCHIVE_VERSION);
    const size_t n = header->haplotype_count;
    if (n < 2 || n % 2 != 0 || n > ARG_MAX_HAPLOTYPES || header->draw_count > ARCHIVE_MAX_DRAWS ||
        header->contig_count == 0 || header->index_offset > file_size ||
        header->name_bytes > file_size)
        return set_corruption_error("header", error);
    const uint64_t index_bytes = count_args(header) * sizeof(uint64_t) + n * sizeof(float) +
                                 header->contig_count * sizeof(archive_contig_t) +
                                 header->name_bytes;
    if (header->index_offset + index_bytes != file_size)
        return set_corruption_error("file size", error);
    return STATUS_OK;
}

static status_t split_names(archive_t *self, const char *text, error_info_t *error)
{
    const size_t n = self->header.haplotype_count, count = self->header.contig_count + n + n / 2;
    const char *end = text + self->header.name_bytes;
    self->contig_name = arena_array(&self->arena, const char *, count);
    if (self->contig_name == nullptr)
        return set_memory_error(error);
    self->haplotype_name = self->contig_name + self->header.contig_count;
    self->individual_name = self->haplotype_name + n;
    for (size_t i = 0; i < count; i++, text++) {
        self->contig_name[i] = text;
        text = memchr(text, '\0', (size_t)(end - text));
        if (text == nullptr)
            return set_corruption_error("names", error);
    }
    return STATUS_OK;
}

static status_t validate_index(const archive_t *self, error_info_t *error)
{
    const uint64_t data_end = self->header.index_offset;
    const size_t site_bytes =
        sizeof(archive_site_t) + archive_count_call_bytes(self->header.haplotype_count);
    for (size_t c = 0; c < self->header.contig_count; c++) {
        const archive_contig_t *contig = &self->contig[c];
        if (contig->start >= contig->end || contig->site_offset > data_end ||
            contig->site_count > (data_end - contig->site_offset) / site_bytes)
            return set_corruption_error("contig record", error);
    }
    for (size_t i = 0; i < count_args(&self->header); i++)
        if (self->arg_offset[i] >= data_end)
            return set_corruption_error("ARG offset", error);
    for (size_t h = 0; h < self->header.haplotype_count; h++)
        if (!isfinite(self->sample_age[h]) || self->sample_age[h] < 0)
            return set_corruption_error("sample age", error);
    return STATUS_OK;
}

status_t archive_open(archive_t *self, const char *path, const checksums_t *checksums,
                      error_info_t *error)
{
    *self = (archive_t){};
    TRY(checked_file_open(&self->file, path, checksums, error));
    TRY(read_header(self, self->file.size_bytes, error));
    const archive_header_t *header = &self->header;
    self->arg_offset = arena_array(&self->arena, uint64_t, count_args(header));
    self->contig = arena_array(&self->arena, archive_contig_t, header->contig_count);
    self->sample_age = arena_array(&self->arena, float, header->haplotype_count);
    char *names = arena_array(&self->arena, char, header->name_bytes + 1);
    if (self->arena.failed)
        return set_memory_error(error);
    uint64_t offset = header->index_offset;
    TRY(read_next(self, self->arg_offset, count_args(header) * sizeof(uint64_t), &offset, error));
    TRY(read_next(self, self->contig, header->contig_count * sizeof *self->contig, &offset, error));
    TRY(read_next(self, self->sample_age, header->haplotype_count * sizeof(float), &offset, error));
    TRY(read_next(self, names, header->name_bytes, &offset, error));
    TRY(split_names(self, names, error));
    return validate_index(self, error);
}

void archive_close(archive_t *self)
{
    checked_file_close(&self->file);
    arena_free(&self->arena);
}

status_t archive_read_arg(const archive_t *self, size_t contig, int draw, arg_t *arg,
                          error_info_t *error)
{
    *arg = (arg_t){};
    const size_t n = self->header.haplotype_count;
    uint64_t offset = self->arg_offset[contig * (1 + self->header.draw_count) + (size_t)(1 + draw)];
    uint32_t count;
    TRY(read_next(self, &count, sizeof count, &offset, error));
    if (offset + count * sizeof *arg->segment > self->header.index_offset)
        return set_corruption_error("segment count", error);
    TRY(arg_init(arg, n, count, error));
    TRY(read_next(self, arg->haplotype, n * sizeof *arg->haplotype, &offset, error));
    TRY(read_next(self, arg->first_segment, (n + 1) * sizeof *arg->first_segment, &offset, error));
    TRY(read_next(self, arg->segment, count * sizeof *arg->segment, &offset, error));
    return arg_is_valid(arg, count, self->contig[contig].end) ? STATUS_OK
                                                              : set_corruption_error("ARG", error);
}

site_reader_t site_reader_create(arena_t *arena, const archive_t *archive, bool with_calls)
{
    const size_t n = archive->header.haplotype_count;
    site_reader_t self = {.archive = archive,
                          .site_buffer = arena_array(arena, archive_site_t, BUFFER_SITES)};
    if (with_calls) {
        self.call_buffer = arena_alloc(arena, BUFFER_SITES, archive_count_call_bytes(n));
        self.call = arena_array(arena, int8_t, n);
    }
    return self;
}

/* Sets `count` to the number of the contig's sites at or before `position`. */
static status_t count_sites_through(const site_reader_t *self, uint32_t position, size_t *count,
                                    error_info_t *error)
{
    *count = 0;
    for (size_t end = self->contig->site_count; *count < end;) {
        const size_t middle = (*count + end) / 2;
        archive_site_t site;
        TRY(checked_file_read(&self->archive->file, &site, sizeof site,
                              self->contig->site_offset + middle * sizeof site, error));
        if (site.position <= position)
            *count = middle + 1;
        else
            end = middle;
    }
    return STATUS_OK;
}

status_t site_reader_seek(site_reader_t *self, size_t contig, uint32_t start, uint32_t end,
                          error_info_t *error)
{
    self->contig = &self->archive->contig[contig];
    self->next = self->buffer_end = 0;
    self->end = self->contig->site_count;
    if (start > self->contig->start)
        TRY(count_sites_through(self, start, &self->next, error));
    if (end < self->contig->end)
        TRY(count_sites_through(self, end, &self->end, error));
    return STATUS_OK;
}

static status_t fill_buffers(site_reader_t *self, size_t call_bytes, error_info_t *error)
{
    const archive_contig_t *contig = self->contig;
    const size_t first = self->next, count = min_size(BUFFER_SITES, self->end - first);
    self->buffer_first = first;
    self->buffer_end = first + count;
    TRY(checked_file_read(&self->archive->file, self->site_buffer, count * sizeof(archive_site_t),
                          contig->site_offset + first * sizeof(archive_site_t), error));
    if (self->call_buffer == nullptr)
        return STATUS_OK;
    const uint64_t call_offset = contig->site_offset + contig->site_count * sizeof(archive_site_t);
    return checked_file_read(&self->archive->file, self->call_buffer, count * call_bytes,
                             call_offset + first * call_bytes, error);
}

status_t site_reader_next(site_reader_t *self, archive_site_t *site, error_info_t *error)
{
    const size_t n = self->archive->header.haplotype_count,
                 call_bytes = archive_count_call_bytes(n);
    if (self->next >= self->buffer_end)
        TRY(fill_buffers(self, call_bytes, error));
    const size_t index = self->next++ - self->buffer_first;
    *site = self->site_buffer[index];
    if (site->position <= self->contig->start || site->position > self->contig->end)
        return set_corruption_error("site position", error);
    if (self->call_buffer != nullptr)
        archive_unpack_calls(self->call_buffer + index * call_bytes, n, self->call);
    return STATUS_OK;
}
