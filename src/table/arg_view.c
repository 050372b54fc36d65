#include "table/arg_view.h"

#include <strings.h>

#include "trees/tskit_file.h"

/* Enough for a float. */
static constexpr int JSON_DIGITS = 7;

static status_t select_contig(arg_view_t *self, const char *name, error_info_t *error)
{
    const contig_names_t contigs = {self->archive.contig_name, self->archive.header.contig_count};
    const int contig = query_find_contig(&contigs, name);
    if (contig < 0)
        return set_field_error(error, ERR_INPUT, "contig",
                               "contig '%s' has no trees in this job; the result lists those that "
                               "do in arg.contigs, such as '%s'",
                               name, contigs.name[0]);
    self->region.first_contig = (size_t)contig;
    self->region.end_contig = (size_t)contig + 1;
    return STATUS_OK;
}

static status_t select_draw(arg_view_t *self, const char *text, error_info_t *error)
{
    const size_t draw_count = self->archive.header.draw_count;
    if (draw_count == 0)
        return set_field_error(
            error, ERR_INPUT, "draw",
            "the job kept no draws (arg_draws is 0): omit draw for the consensus");
    size_t draw;
    TRY(query_parse_integer(&draw, text, "draw", 0, draw_count - 1, error));
    self->draw = (int)draw;
    return STATUS_OK;
}

status_t arg_view_open(arg_view_t *self, const char *path, const table_query_t *query,
                       error_info_t *error)
{
    *self = (arg_view_t){.draw = CONSENSUS};
    TRY(archive_open(&self->archive, path, query->checksums, error));
    const contig_names_t contigs = {self->archive.contig_name, self->archive.header.contig_count};
    TRY(query_parse_region(&self->region, contigs, query->region, error));
    if (query_is_set(query->haplotypes))
        return set_field_error(error, ERR_INPUT, "haplotypes",
                               "haplotypes does not apply to an arg job, whose rows are sites");
    if (query_is_set(query->contig))
        TRY(select_contig(self, query->contig, error));
    if (query_is_set(query->draw))
        TRY(select_draw(self, query->draw, error));
    if (query_is_set(query->position)) {
        const archive_contig_t *contig = &self->archive.contig[self->region.first_contig];
        size_t position;
        TRY(query_parse_integer(&position, query->position, "position", contig->start + 1,
                                contig->end, error));
        self->position = (uint32_t)position;
    }
    return query_parse_bins(&self->bins, query->bins, error);
}

void arg_view_close(arg_view_t *self)
{
    archive_close(&self->archive);
    arena_free(&self->arena);
}

static int append_text(const char *buffer, size_t size, void *text)
{
    return kputsn(buffer, size, text) < 0 ? -1 : 0;
}

status_t arg_view_append_json(kstring_t *text, json_t *document, error_info_t *error)
{
    const size_t flags = JSON_COMPACT | JSON_REAL_PRECISION(JSON_DIGITS);
    const bool is_written = document != nullptr &&
                            json_dump_callback(document, append_text, text, flags) == 0 &&
                            kputc('\n', text) >= 0;
    json_decref(document);
    return is_written ? STATUS_OK : set_memory_error(error);
}

static status_t open_tree_sequence(void **, arg_view_t *view, kstring_t *text, error_info_t *error)
{
    const size_t contig_count = view->region.end_contig - view->region.first_contig;
    if (contig_count > 1)
        return set_field_error(
            error, ERR_INPUT, "contig",
            "the job has a tree sequence for each of %zu contigs: choose one, as "
            "in ?contig=%s",
            contig_count, view->archive.contig_name[0]);
    TRY(tskit_file_build(&view->archive, view->region.first_contig, view->draw, &text->s, &text->l,
                         error));
    text->m = text->l;
    return STATUS_OK;
}

static const arg_format_t arg_format_trees = {"trees", "application/octet-stream", ".trees",
                                              open_tree_sequence, nullptr};

status_t arg_format_find(const arg_format_t **format, const char *name, error_info_t *error)
{
    static const arg_format_t *const formats[] = {&arg_format_ages, &arg_format_track,
                                                  &arg_format_tree, &arg_format_trees};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *format = formats[i];
        if (strcasecmp(name, formats[i]->name) == 0)
            return STATUS_OK;
    }
    return set_field_error(error, ERR_INPUT, "format",
                           "the format of an arg job's table is tsv or json, not '%s'", name);
}
