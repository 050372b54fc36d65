/* A view thinned for plotting, as JSON (schemas/track.json). The series can hold millions of
 * numbers, so they are printed directly, one series at a time, after the rest of the document. */
#include "spec/document.h"
#include "table/bins.h"
#include "table/format.h"

static constexpr int MAX_SERIES = 256;

typedef struct {
    bins_t bins;
    numerals_t *numerals;
    size_t series_count, done;
    uint32_t series[MAX_SERIES];
} plot_t;

static int append_json(const char *buffer, size_t size, void *text)
{
    return kputsn(buffer, size, text) < 0 ? -1 : 0;
}

/* Takes the reference, and leaves the object open for more members. */
static status_t put_members(kstring_t *text, json_t *object, error_info_t *error)
{
    bool ok = object != nullptr && kputc('{', text) >= 0 &&
              json_dump_callback(object, append_json, text,
                                 JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(5)) == 0;
    json_decref(object);
    return ok ? STATUS_OK : set_memory_error(error);
}

static status_t put_text(kstring_t *text, const char *more, error_info_t *error)
{
    return kputs(more, text) < 0 ? set_memory_error(error) : STATUS_OK;
}

static json_t *describe_summary(const bins_t *bins)
{
    if (bins->table->header.window_bp == 0)
        return json_null();
    json_t *mean = json_array(), *young = json_array();
    for (size_t i = 0; i < bins->count; i++) {
        stored_window_t sum = bins_get_summary(bins, i);
        double cells = sum.cells > 0 ? (double)sum.cells : NAN;
        document_append(&mean, document_from_number(exp(code_ln((double)sum.code_sum / cells))));
        document_append(&young, document_from_number((double)sum.young / cells));
    }
    return json_pack("{so so}", "mean", mean, "young", young);
}

static json_t *describe_view(const view_t *view, const bins_t *bins)
{
    const stored_t *table = &view->table;
    json_t *edges = json_array(), *haplotypes = json_array();
    for (size_t i = 0; i <= bins->count; i++)
        document_append(&edges, json_integer(bins_get_edge(bins, i)));
    for (size_t h = 0; h < table->header.haplotype_count; h++)
        document_append(&haplotypes, json_string(table->haplotype_name[h]));
    return json_pack("{ss sI sI so sI so so}", "contig", table->contig_name[bins->range.contig],
                     "from", (json_int_t)bins->range.start + 1, "to", (json_int_t)bins->range.end,
                     "edges", edges, "total_series", (json_int_t)view->series_count, "haplotypes",
                     haplotypes, "summary", describe_summary(bins));
}

static status_t open_plot(void **state, view_t *view, kstring_t *text, error_info_t *error)
{
    plot_t *self = *state = arena_array(&view->arena, plot_t, 1);
    numerals_t *numerals = arena_array(&view->arena, numerals_t, 1);
    if (view->arena.failed)
        return set_memory_error(error);
    self->numerals = numerals;
    self->series_count =
        view->table.header.summary_only ? 0 : min_size(view->series_count, MAX_SERIES);
    size_t groups = 0, contig = view->region.first_contig;
    for (size_t i = 0; i < self->series_count; i++) {
        self->series[i] = view->series[i * view->series_count / self->series_count];
        groups += starts_group(self->series, i);
    }
    while (contig + 1 < view->region.end_contig && view->table.contig[contig].row_count == 0)
        contig++;
    TRY(bins_init(&self->bins, view, contig, groups, error));
    if (self->bins.range.start == self->bins.range.end)
        return set_field_error(error, ERR_INPUT, "region",
                               "the region lies outside the job's data, which cover %s:%u-%u",
                               view->table.contig_name[contig],
                               view->table.contig[contig].start + 1,
                               view->table.contig[contig].end);
    TRY(put_members(text, describe_view(view, &self->bins), error));
    return put_text(text, self->series_count > 0 ? ",\"series\":[" : ",\"series\":[]}\n", error);
}

static status_t put_column(plot_t *self, uint32_t series, size_t column, kstring_t *text,
                           error_info_t *error)
{
    const bins_t *bins = &self->bins;
    const table_columns_t *columns = bins->table->columns;
    if (ksprintf(text, ",\"%s\":[", columns->column[column].name) < 0 ||
        ks_expand(text, (bins->count + 1) * WORD_BLOCK) < 0)
        return set_memory_error(error);
    const uint16_t *code = bins->code + column * TABLE_GROUP + series % TABLE_GROUP;
    char *out = text->s + text->l;
    for (size_t i = 0; i < bins->count; i++, code += columns->column_count * TABLE_GROUP) {
        if (!bins_has_rows(bins, i))
            out = stpcpy(out, "null");
        else if (columns->column[column].type == COLUMN_HAPLOTYPE)
            out += sprintf(out, "%d", *code);
        else
            out = numerals_put(self->numerals, out, *code);
        *out++ = i + 1 < bins->count ? ',' : ']';
    }
    text->l = (size_t)(out - text->s);
    return STATUS_OK;
}

static status_t put_series(plot_t *self, uint32_t series, kstring_t *text, error_info_t *error)
{
    const stored_t *table = self->bins.table;
    const table_columns_t *columns = table->columns;
    pair_t members = stored_get_members(table, series);
    TRY(put_members(text,
                    json_pack(columns->member_count == 2 ? "{ss ss}" : "{ss}", columns->member[0],
                              table->haplotype_name[members.first], columns->member[1],
                              table->haplotype_name[members.second]),
                    error));
    for (size_t c = 0; c < columns->column_count; c++)
        TRY(put_column(self, series, c, text, error));
    return STATUS_OK;
}

static status_t next_plot(void *state, kstring_t *text, error_info_t *error)
{
    plot_t *self = state;
    for (; text->l < FORMAT_BATCH_BYTES && self->done < self->series_count; self->done++) {
        uint32_t series = self->series[self->done];
        if (starts_group(self->series, self->done))
            TRY(bins_fill(&self->bins, series / TABLE_GROUP, error));
        TRY(put_series(self, series, text, error));
        TRY(put_text(text, self->done + 1 < self->series_count ? "}," : "}]}\n", error));
    }
    return STATUS_OK;
}

const table_format_t format_json = {"json", "application/json", ".json", open_plot, next_plot};
