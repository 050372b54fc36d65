#include "formats/excerpt.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <htslib/tbx.h>

#include "dataset/region_syntax.h"

typedef struct {
    tbx_t *tabix; /* of a VCF file; it owns `index` */
    hts_idx_t *index;
    int contig_count;
    const char **contig_name;
} file_index_t;

/* htslib takes some names for URLs, but never an absolute path. */
static bool find_index_path(const char *path, char index_path[PATH_MAX])
{
    static const char *const extensions[] = {".csi", ".tbi"};
    struct stat file, index;
    for (size_t k = 0; k < COUNT_OF(extensions) && stat(path, &file) == 0; k++) {
        char name[PATH_MAX];
        if (snprintf(name, sizeof name, "%s%s", path, extensions[k]) < PATH_MAX &&
            realpath(name, index_path) != nullptr && stat(index_path, &index) == 0 &&
            S_ISREG(index.st_mode) && index.st_mtime >= file.st_mtime)
            return true;
    }
    return false;
}

static file_index_t load_index(const char *path, const bcf_hdr_t *bcf_header)
{
    file_index_t self = {};
    if (bcf_header != nullptr) {
        self.index = bcf_index_load3(path, path, HTS_IDX_SILENT_FAIL);
        self.contig_name = bcf_hdr_seqnames(bcf_header, &self.contig_count);
        return self;
    }
    self.tabix = tbx_index_load3(path, path, HTS_IDX_SILENT_FAIL);
    if (self.tabix != nullptr) {
        self.index = self.tabix->idx;
        self.contig_name = tbx_seqnames(self.tabix, &self.contig_count);
    }
    return self;
}

static void free_index(file_index_t *self)
{
    free(self->contig_name);
    if (self->tabix != nullptr)
        tbx_destroy(self->tabix);
    else
        hts_idx_destroy(self->index);
}

/* An exact name is preferred to another spelling. */
static uint32_t find_contig(const void *context, const char *name)
{
    const file_index_t *index = context;
    uint32_t found = NAME_NONE;
    for (int c = 0; c < index->contig_count; c++) {
        if (strcmp(index->contig_name[c], name) == 0)
            return c;
        if (found == NAME_NONE &&
            strcmp(names_plain_contig(index->contig_name[c]), names_plain_contig(name)) == 0)
            found = c;
    }
    return found;
}

/* One span for each contig, since its ranges are decoded as one. Skips what it cannot parse:
 * another file may have that contig, and the cohort reports errors. */
static spans_t list_regions(const file_index_t *index, const char *text)
{
    const contig_finder_t contigs = {find_contig, index, ""};
    spans_t regions = {};
    while (*(text += strspn(text, ", ")) != '\0') {
        const char *start = text;
        span_t region;
        if (region_parse(&text, &contigs, &region, &(error_info_t){}) == STATUS_OK)
            spans_add(&regions, region);
        else
            text = start + strcspn(start, ", ");
    }
    spans_normalise(&regions);
    size_t count = 0;
    for (size_t k = 0; k < regions.count; k++)
        if (count > 0 && regions.span[count - 1].contig == regions.span[k].contig)
            regions.span[count - 1].end = regions.span[k].end;
        else
            regions.span[count++] = regions.span[k];
    regions.count = count;
    return regions;
}

static int compare_ranges(const void *left, const void *right)
{
    const hts_pair64_t *a = left, *b = right;
    return (a->u > b->u) - (a->u < b->u);
}

static status_t find_ranges(excerpt_t *self, const file_index_t *index, const spans_t *regions,
                            uint32_t flank_bp, const bcf_hdr_t *bcf_header, builder_t *builder,
                            error_info_t *error)
{
    self->range = calloc(regions->count + 1, sizeof *self->range);
    if (regions->failed || self->range == nullptr)
        return set_memory_error(error);
    for (size_t k = 0; k < regions->count; k++) {
        span_t region = regions->span[k];
        const char *name = index->contig_name[region.contig];
        uint32_t contig;
        TRY(builder_add_contig(builder, name, &contig, error));
        int id = bcf_header != nullptr ? bcf_hdr_name2id(bcf_header, name) : (int)region.contig;
        hts_itr_t *query = hts_itr_query(index->index, id,
                                         region.start - (hts_pos_t)min_size(region.start, flank_bp),
                                         (hts_pos_t)region.end + flank_bp, nullptr);
        if (query == nullptr)
            return STATUS_OK;
        if (query->n_off > 0)
            self->range[self->range_count++] =
                (hts_pair64_t){query->off[0].u, query->off[query->n_off - 1].v};
        hts_itr_destroy(query);
    }
    qsort(self->range, self->range_count, sizeof *self->range, compare_ranges);
    self->is_used = builder->data.is_excerpt = true;
    return STATUS_OK;
}

status_t excerpt_open(excerpt_t *self, const excerpt_request_t *request, BGZF *file,
                      const bcf_hdr_t *bcf_header, builder_t *builder, error_info_t *error)
{
    *self = (excerpt_t){};
    char path[PATH_MAX];
    if (request == nullptr || request->region == nullptr || request->region[0] == '\0' ||
        bgzf_compression(file) != bgzf || !find_index_path(request->path, path))
        return STATUS_OK;
    file_index_t index = load_index(path, bcf_header);
    spans_t regions = {};
    status_t status = STATUS_OK;
    if (index.index != nullptr && index.contig_name != nullptr) {
        regions = list_regions(&index, request->region);
        status = find_ranges(self, &index, &regions, request->flank_bp, bcf_header, builder, error);
    }
    spans_free(&regions);
    free_index(&index);
    return status;
}

status_t excerpt_advance(excerpt_t *self, BGZF *file, bool *is_end, error_info_t *error)
{
    *is_end = false;
    while (self->is_used && (uint64_t)bgzf_tell(file) >= self->end) {
        *is_end = self->next_range == self->range_count;
        if (*is_end)
            break;
        hts_pair64_t range = self->range[self->next_range++];
        if (range.u > self->end && bgzf_seek(file, (int64_t)range.u, SEEK_SET) < 0)
            return set_error(error, ERR_INPUT,
                             "its index points past the data; index the file again");
        self->end = range.v;
    }
    return STATUS_OK;
}

void excerpt_free(excerpt_t *self)
{
    free(self->range);
    *self = (excerpt_t){};
}
