#include "dataset/site_coverage.h"

#include "dataset/bits.h"

static bool is_uncalled(const dataset_t *data, size_t sample, size_t site)
{
    return data->missing != nullptr &&
           bits_get(data->missing + 2 * sample * dataset_row_words(data), site);
}

static void add_site(builder_t *builder, size_t site, span_t base, spans_t *added)
{
    const dataset_t *data = &builder->data;
    size_t uncalled_count = 0;
    for (size_t i = 0; i < data->head.sample_count; i++)
        uncalled_count += is_uncalled(data, i, site);
    if (uncalled_count == data->head.sample_count)
        return;
    spans_add(added, base);
    for (size_t i = 0; uncalled_count > 0 && i < data->head.sample_count; i++)
        if (is_uncalled(data, i, site))
            spans_add(&builder->uncalled[i], base);
}

void add_site_coverage(builder_t *builder)
{
    const dataset_t *data = &builder->data;
    spans_t *called = &builder->called, added = {};
    spans_normalise(called);
    for (size_t c = 0, k = 0; c < data->head.contig_count; c++) {
        size_t first = data->contig[c].first_site;
        for (size_t site = first; site < first + data->contig[c].site_count; site++) {
            uint32_t position = data->position[site];
            k = spans_seek(called, k, c, position);
            if (k == called->count || called->span[k].contig != c ||
                called->span[k].start >= position)
                add_site(builder, site, (span_t){c, position - 1, position, 1}, &added);
        }
    }
    spans_append(called, &added);
    spans_free(&added);
}
