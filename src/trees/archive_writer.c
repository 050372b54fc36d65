#include "trees/archive_writer.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static status_t set_write_error(error_info_t *error)
{
    return set_error(error, ERR_IO, "cannot write the job's trees: %s", strerror(errno));
}

static status_t append(archive_writer_t *self, const void *data, size_t size, error_info_t *error)
{
    self->size += size;
    if (self->file != nullptr && fwrite(data, 1, size, self->file) != size)
        return set_write_error(error);
    return STATUS_OK;
}

status_t archive_writer_open(archive_writer_t *self, const char *path, const cohort_t *cohort,
                             const float *sample_age, size_t draw_count, error_info_t *error)
{
    *self = (archive_writer_t){.cohort = cohort,
                               .sample_age = sample_age,
                               .header = {.version = ARCHIVE_VERSION,
                                          .haplotype_count = 2 * (uint32_t)cohort->individual_count,
                                          .draw_count = (uint32_t)draw_count}};
    self->arg_offset =
        arena_alloc(&self->arena, cohort->contig_count, (1 + draw_count) * sizeof(uint64_t));
    self->contig = arena_array(&self->arena, archive_contig_t, cohort->contig_count);
    self->contig_name = arena_array(&self->arena, const char *, cohort->contig_count);
    if (self->arena.failed)
        return set_memory_error(error);
    self->file = path != nullptr ? fopen(path, "we") : nullptr;
    if (path != nullptr && self->file == nullptr)
        return set_write_error(error);
    self->path = path;
    return append(self, &self->header, sizeof self->header, error);
}

status_t archive_write_arg(archive_writer_t *self, int draw, const arg_t *arg, error_info_t *error)
{
    const size_t n = arg->haplotype_count, row = self->header.contig_count;
    self->arg_offset[row * (1 + self->header.draw_count) + (size_t)(1 + draw)] = self->size;
    TRY(append(self, &arg->first_segment[n], sizeof(uint32_t), error));
    TRY(append(self, arg->haplotype, n * sizeof *arg->haplotype, error));
    TRY(append(self, arg->first_segment, (n + 1) * sizeof *arg->first_segment, error));
    return append(self, arg->segment, arg_count_segments(arg) * sizeof *arg->segment, error);
}

status_t archive_write_sites(archive_writer_t *self, const contig_t *contig,
                             const archive_site_t *site, const uint8_t *packed_calls,
                             error_info_t *error)
{
    self->contig_name[self->header.contig_count] = contig->name;
    self->contig[self->header.contig_count++] =
        (archive_contig_t){contig->start, contig->end, contig->site_count, self->size};
    TRY(append(self, site, contig->site_count * sizeof *site, error));
    const size_t call_bytes = archive_count_call_bytes(self->header.haplotype_count);
    return append(self, packed_calls, contig->site_count * call_bytes, error);
}

static status_t append_name(archive_writer_t *self, const char *name, error_info_t *error)
{
    self->header.name_bytes += strlen(name) + 1;
    return append(self, name, strlen(name) + 1, error);
}

static status_t append_index(archive_writer_t *self, error_info_t *error)
{
    const size_t contig_count = self->header.contig_count, n = self->header.haplotype_count;
    self->header.index_offset = self->size;
    TRY(append(self, self->arg_offset,
               contig_count * (1 + self->header.draw_count) * sizeof *self->arg_offset, error));
    TRY(append(self, self->contig, contig_count * sizeof *self->contig, error));
    TRY(append(self, self->sample_age, n * sizeof *self->sample_age, error));
    for (size_t c = 0; c < contig_count; c++)
        TRY(append_name(self, self->contig_name[c], error));
    for (size_t h = 0; h < n; h++)
        TRY(append_name(self, self->cohort->haplotype_name[h], error));
    for (size_t i = 0; i < n / 2; i++)
        TRY(append_name(self, self->cohort->individual[i].name, error));
    return STATUS_OK;
}

/* The magic is written last, so an incomplete file is never taken for an archive. */
status_t archive_writer_finish(archive_writer_t *self, error_info_t *error)
{
    TRY(append_index(self, error));
    if (self->file == nullptr)
        return STATUS_OK;
    memcpy(self->header.magic, ARCHIVE_MAGIC, sizeof self->header.magic);
    if (fseek(self->file, 0, SEEK_SET) != 0)
        return set_write_error(error);
    TRY(append(self, &self->header, sizeof self->header, error));
    FILE *file = self->file;
    self->file = nullptr;
    if (fclose(file) != 0)
        return set_write_error(error);
    self->path = nullptr;
    return STATUS_OK;
}

void archive_writer_free(archive_writer_t *self)
{
    if (self->file != nullptr)
        fclose(self->file);
    if (self->path != nullptr)
        unlink(self->path);
    arena_free(&self->arena);
    *self = (archive_writer_t){};
}
