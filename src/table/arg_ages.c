/* The allele ages of an arg job, by contig and position. */
#include <inttypes.h>

#include "table/arg_view.h"
#include "table/format.h"

typedef struct {
    const table_region_t *region;
    word_t *contig_word;
    numerals_t *numerals;
    site_reader_t sites;
    size_t next_contig;
} ages_table_t;

static status_t open_ages(void **state, arg_view_t *view, kstring_t *text, error_info_t *error)
{
    const archive_t *archive = &view->archive;
    ages_table_t *self = *state = arena_array(&view->arena, ages_table_t, 1);
    if (self == nullptr)
        return set_memory_error(error);
    *self =
        (ages_table_t){.region = &view->region,
                       .contig_word = words_from_names(&view->arena, archive->contig_name,
                                                       archive->header.contig_count, &(size_t){}),
                       .numerals = arena_array(&view->arena, numerals_t, 1),
                       .sites = site_reader_create(&view->arena, archive, false),
                       .next_contig = view->region.first_contig};
    if (view->arena.failed ||
        kputs("contig\tposition\tderived_count\tmedian\tlower\tupper\n", text) < 0)
        return set_memory_error(error);
    return STATUS_OK;
}

static status_t append_row(ages_table_t *self, const archive_site_t *site, kstring_t *text,
                           error_info_t *error)
{
    const float age[] = {site->median, site->lower, site->upper};
    if (ksprintf(text, "%s\t%" PRIu32 "\t%u", self->contig_word[self->next_contig - 1].text,
                 site->position, site->derived_count) < 0 ||
        ks_expand(text, (COUNT_OF(age) + 1) * WORD_BLOCK) < 0)
        return set_memory_error(error);
    char *out = text->s + text->l;
    for (size_t i = 0; i < COUNT_OF(age); i++) {
        *out++ = '\t';
        out = numerals_put(self->numerals, out, code_of_ln(logf(age[i])));
    }
    *out++ = '\n';
    text->l = (size_t)(out - text->s);
    return STATUS_OK;
}

static status_t append_rows(void *state, kstring_t *text, error_info_t *error)
{
    ages_table_t *self = state;
    while (text->l < FORMAT_BATCH_BYTES) {
        if (self->sites.next < self->sites.end) {
            archive_site_t site;
            TRY(site_reader_next(&self->sites, &site, error));
            if (archive_site_segregates(&site))
                TRY(append_row(self, &site, text, error));
        } else if (self->next_contig < self->region->end_contig) {
            TRY(site_reader_seek(&self->sites, self->next_contig++, self->region->start,
                                 self->region->end, error));
        } else {
            break;
        }
    }
    return STATUS_OK;
}

const arg_format_t arg_format_ages = {"tsv", "text/tab-separated-values; charset=utf-8", ".tsv",
                                      open_ages, append_rows};
