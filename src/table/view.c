#include "table/view.h"

#include <string.h>

/* Marks the haplotype of this name, or those of the sample: "s.0" and "s.1". */
static bool mark_named(const stored_t *table, const char *name, size_t length, bool *chosen)
{
    bool found = false;
    for (size_t h = 0; h < table->header.haplotype_count; h++) {
        const char *haplotype_name = table->haplotype_name[h];
        if (strncmp(haplotype_name, name, length) != 0)
            continue;
        const char *rest = haplotype_name + length;
        if (*rest == '\0' || strcmp(rest, ".0") == 0 || strcmp(rest, ".1") == 0)
            found = chosen[h] = true;
    }
    return found;
}

static status_t mark_listed(const stored_t *table, const char *list, bool *chosen,
                            error_info_t *error)
{
    while (*(list += strspn(list, ", ")) != '\0') {
        size_t length = strcspn(list, ",");
        if (!mark_named(table, list, length, chosen))
            return set_field_error(error, ERR_INPUT, "haplotypes",
                                   "haplotypes: the table has no '%.*s'; its names are like '%s'",
                                   (int)length, list, table->haplotype_name[0]);
        list += length;
    }
    return STATUS_OK;
}

static status_t choose_series(view_t *self, const char *list, error_info_t *error)
{
    const stored_header_t *header = &self->table.header;
    self->series = arena_array(&self->arena, uint32_t, header->series_count);
    bool *chosen = arena_array(&self->arena, bool, header->haplotype_count);
    if (self->arena.failed)
        return set_memory_error(error);
    if (query_is_set(list))
        TRY(mark_listed(&self->table, list, chosen, error));
    int needed = 0; /* of a series' two members: none with no list, one for a lone haplotype */
    for (size_t h = 0; h < header->haplotype_count && needed < 2; h++)
        needed += chosen[h];
    for (uint32_t series = 0; series < header->series_count; series++) {
        pair_t members = stored_get_members(&self->table, series);
        if (chosen[members.first] + chosen[members.second] >= needed)
            self->series[self->series_count++] = series;
    }
    if (self->series_count == 0)
        return set_field_error(error, ERR_INPUT, "haplotypes",
                               "haplotypes: the job decoded no pair among '%s'", list);
    return STATUS_OK;
}

status_t view_open(view_t *self, const char *path, const table_query_t *query, error_info_t *error)
{
    *self = (view_t){};
    TRY(stored_open(&self->table, path, query->checksums, error));
    const contig_names_t contigs = {self->table.contig_name, self->table.header.contig_count};
    TRY(query_parse_region(&self->region, contigs, query->region, error));
    TRY(choose_series(self, query->haplotypes, error));
    return query_parse_bins(&self->bins, query->bins, error);
}

void view_close(view_t *self)
{
    stored_close(&self->table);
    arena_free(&self->arena);
}

cohort_range_t view_get_range(const view_t *self, size_t contig)
{
    const stored_contig_t *record = &self->table.contig[contig];
    uint32_t start = (uint32_t)max_size(self->region.start, record->start);
    return (cohort_range_t){contig, start,
                            (uint32_t)max_size(start, min_size(self->region.end, record->end))};
}
