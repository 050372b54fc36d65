/* An arg job's root age and mean pairwise TMRCA in bins along a contig (schemas/arg-track.json). */
#include <math.h>

#include "spec/document.h"
#include "table/arg_view.h"

typedef struct {
    size_t site_count;
    double ln_root_sum, ln_pairwise_sum;
} track_bin_t;

/* Equal bins of the bases (start, start + length]. */
typedef struct {
    uint64_t start, length;
    size_t count;
    track_bin_t *bin;
} track_t;

static status_t fill_bins(track_t *self, arg_view_t *view, error_info_t *error)
{
    self->bin = arena_array(&view->arena, track_bin_t, self->count);
    site_reader_t sites = site_reader_create(&view->arena, &view->archive, false);
    if (view->arena.failed)
        return set_memory_error(error);
    TRY(site_reader_seek(&sites, view->region.first_contig, view->region.start, view->region.end,
                         error));
    while (sites.next < sites.end) {
        archive_site_t site;
        TRY(site_reader_next(&sites, &site, error));
        const uint64_t offset = site.position - 1 - self->start;
        if (!archive_site_segregates(&site) || offset >= self->length)
            continue;
        track_bin_t *bin = &self->bin[offset * self->count / self->length];
        bin->site_count++;
        bin->ln_root_sum += logf(site.root_gen);
        bin->ln_pairwise_sum += logf(site.pairwise_gen);
    }
    return STATUS_OK;
}

/* A bin without sites has the mean 0/0, which becomes null. */
static json_t *describe_track(const track_t *self, const char *contig)
{
    json_t *position = json_array(), *root = json_array(), *pairwise = json_array();
    json_t *sites = json_array();
    for (size_t i = 0; i < self->count; i++) {
        const track_bin_t *bin = &self->bin[i];
        const uint64_t middle = self->start + 1 + (2 * i + 1) * self->length / (2 * self->count);
        document_append(&position, json_integer((json_int_t)middle));
        document_append(&root,
                        document_from_number(exp(bin->ln_root_sum / (double)bin->site_count)));
        document_append(&pairwise,
                        document_from_number(exp(bin->ln_pairwise_sum / (double)bin->site_count)));
        document_append(&sites, json_integer((json_int_t)bin->site_count));
    }
    return json_pack("{so sI sI so so so so}", "contig", document_from_text(contig), "from",
                     (json_int_t)self->start + 1, "to",
                     (json_int_t)self->start + (json_int_t)self->length, "position", position,
                     "root", root, "pairwise", pairwise, "sites", sites);
}

static status_t open_track(void **, arg_view_t *view, kstring_t *text, error_info_t *error)
{
    const archive_contig_t *contig = &view->archive.contig[view->region.first_contig];
    const char *name = view->archive.contig_name[view->region.first_contig];
    const size_t start = max_size(view->region.start, contig->start);
    const size_t end = min_size(view->region.end, contig->end);
    if (start >= end)
        return set_field_error(error, ERR_INPUT, "region",
                               "the region lies outside the job's data, which cover %s:%u-%u", name,
                               contig->start + 1, contig->end);
    track_t track = {
        .start = start, .length = end - start, .count = min_size(view->bins, end - start)};
    TRY(fill_bins(&track, view, error));
    return arg_view_append_json(text, describe_track(&track, name), error);
}

const arg_format_t arg_format_track = {"json", "application/json", ".json", open_track, nullptr};
