#include "table/query.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "dataset/names.h"
#include "dataset/region_syntax.h"

static constexpr size_t DEFAULT_BINS = 1000;
static constexpr size_t MAX_BINS = 4000;

int query_find_contig(const contig_names_t *contigs, const char *name)
{
    for (size_t c = 0; c < contigs->count; c++)
        if (strcmp(names_plain_contig(contigs->name[c]), names_plain_contig(name)) == 0)
            return (int)c;
    return -1;
}

static uint32_t find_contig(const void *contigs, const char *name)
{
    int contig = query_find_contig(contigs, name);
    return contig >= 0 ? (uint32_t)contig : NAME_NONE;
}

status_t query_parse_region(table_region_t *region, contig_names_t contigs, const char *text,
                            error_info_t *error)
{
    *region = (table_region_t){.end_contig = contigs.count, .end = UINT32_MAX};
    if (!query_is_set(text))
        return STATUS_OK;
    span_t span;
    TRY(region_parse(&text, &(contig_finder_t){find_contig, &contigs, contigs.name[0]}, &span,
                     error));
    if (*text != '\0')
        return set_field_error(error, ERR_INPUT, "region",
                               "region must be one region, but it continues with '%.80s'", text);
    *region = (table_region_t){.first_contig = span.contig,
                               .end_contig = span.contig + 1,
                               .start = span.start,
                               .end = span.end};
    return STATUS_OK;
}

status_t query_parse_integer(size_t *value, const char *text, const char *field, size_t min,
                             size_t max, error_info_t *error)
{
    char *end;
    *value = strtoul(text, &end, 10);
    if (*end != '\0' || *value < min || *value > max)
        return set_field_error(error, ERR_INPUT, field,
                               "%s must be a whole number from %zu to %zu, not '%s'", field, min,
                               max, text);
    return STATUS_OK;
}

status_t query_parse_bins(size_t *bins, const char *text, error_info_t *error)
{
    *bins = DEFAULT_BINS;
    return query_is_set(text) ? query_parse_integer(bins, text, "bins", 1, MAX_BINS, error)
                              : STATUS_OK;
}
