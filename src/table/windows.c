/* The summary in windows, as a table or as bedGraph. Windows with no rows are left out. */
#include "table/format.h"

typedef enum { AS_TABLE, AS_MEAN, AS_YOUNG } window_format_t;

typedef struct {
    const view_t *view;
    window_format_t format;
    word_t *contig_word;
    size_t next_contig;
    cohort_range_t remaining; /* of the current contig */
} windows_t;

static status_t open_windows(window_format_t format, void **state, view_t *view, kstring_t *text,
                             error_info_t *error)
{
    static const char *const heading[] = {
        [AS_TABLE] = "contig\tfrom\tto\trows\tmean_ln_tmrca\tshare_young\n",
        [AS_MEAN] = "track type=bedGraph name=mean_ln_tmrca\n",
        [AS_YOUNG] = "track type=bedGraph name=share_young\n",
    };
    const stored_t *table = &view->table;
    if (table->header.window_bp == 0)
        return set_field_error(
            error, ERR_INPUT, "format",
            "this job has no summary in windows: ask for the format tsv or json");
    if (view->series_count < table->header.series_count)
        return set_field_error(
            error, ERR_INPUT, "haplotypes",
            "the summary is over all of the job's pairs: leave out haplotypes, or "
            "run a job on those pairs");
    size_t max_length = 0;
    word_t *word =
        words_from_names(&view->arena, table->contig_name, table->header.contig_count, &max_length);
    windows_t *self = *state = arena_array(&view->arena, windows_t, 1);
    if (view->arena.failed || kputs(heading[format], text) < 0)
        return set_memory_error(error);
    *self = (windows_t){view, format, word, view->region.first_contig, {}};
    return STATUS_OK;
}

/* The table's positions are 1-based, and bedGraph's start is 0-based. */
static int put_window(const windows_t *self, const stored_window_t *window, size_t start,
                      size_t end, kstring_t *text)
{
    const char *contig = self->contig_word[self->remaining.contig].text;
    double mean = code_ln((double)window->code_sum / (double)window->cells);
    double young = (double)window->young / (double)window->cells;
    if (self->format == AS_TABLE)
        return ksprintf(text, "%s\t%zu\t%zu\t%zu\t%.5g\t%.5g\n", contig, start + 1, end,
                        (size_t)window->cells, mean, young);
    return ksprintf(text, "%s\t%zu\t%zu\t%.5g\n", contig, start, end,
                    self->format == AS_MEAN ? mean : young);
}

static bool find_window(windows_t *self)
{
    const view_t *view = self->view;
    while (self->remaining.start >= self->remaining.end ||
           view->table.contig[self->remaining.contig].row_count == 0) {
        if (self->next_contig == view->region.end_contig)
            return false;
        self->remaining = view_get_range(view, self->next_contig++);
    }
    return true;
}

static status_t next_windows(void *state, kstring_t *text, error_info_t *error)
{
    windows_t *self = state;
    const stored_t *table = &self->view->table;
    uint32_t window_bp = table->header.window_bp;
    while (text->l < FORMAT_BATCH_BYTES && find_window(self)) {
        const stored_contig_t *contig = &table->contig[self->remaining.contig];
        const stored_window_t *window =
            &table->window[stored_find_window(contig, window_bp, self->remaining.start + 1)];
        size_t start = self->remaining.start - self->remaining.start % window_bp;
        size_t end = min_size(start + window_bp, contig->end);
        if (window->cells > 0 &&
            put_window(self, window, max_size(start, contig->start), end, text) < 0)
            return set_memory_error(error);
        self->remaining.start = (uint32_t)end;
    }
    return STATUS_OK;
}

static status_t open_table(void **state, view_t *view, kstring_t *text, error_info_t *error)
{
    return open_windows(AS_TABLE, state, view, text, error);
}

static status_t open_mean(void **state, view_t *view, kstring_t *text, error_info_t *error)
{
    return open_windows(AS_MEAN, state, view, text, error);
}

static status_t open_young(void **state, view_t *view, kstring_t *text, error_info_t *error)
{
    return open_windows(AS_YOUNG, state, view, text, error);
}

const table_format_t format_summary = {"summary", "text/tab-separated-values; charset=utf-8",
                                       ".summary.tsv", open_table, next_windows};
const table_format_t format_bedgraph = {"bedgraph", "text/plain; charset=utf-8", ".bedgraph",
                                        open_mean, next_windows};
const table_format_t format_bedgraph_young = {"bedgraph-young", "text/plain; charset=utf-8",
                                              ".young.bedgraph", open_young, next_windows};
