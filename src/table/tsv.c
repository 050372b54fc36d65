/* The rows of a view, by contig, position and series. */
#include <inttypes.h>

#include "table/format.h"

static constexpr int TILE_CELLS = 1 << 18; /* rows times series, read from the file at once */

typedef struct {
    const view_t *view;
    word_t *contig_word, *haplotype_word;
    char *row_prefix; /* the first two fields of the current row */
    size_t max_line_length;
    numerals_t *numerals;

    /* The groups that hold the view's series, in order, each [tile_rows][columns][its width]. */
    uint16_t *tile;
    size_t tile_rows, group_codes;

    size_t contig, next_contig;
    rows_t rows;
    size_t row, end_row;         /* still to do in the contig */
    size_t tile_first, tile_end; /* the rows in the tile */
} tsv_t;

static status_t put_header(const table_columns_t *columns, kstring_t *text, error_info_t *error)
{
    bool failed = kputs("contig\tposition", text) < 0;
    for (size_t m = 0; m < columns->member_count; m++)
        failed |= ksprintf(text, "\t%s", columns->member[m]) < 0;
    for (size_t c = 0; c < columns->column_count; c++)
        failed |= ksprintf(text, "\t%s", columns->column[c].name) < 0;
    return failed || kputc('\n', text) < 0 ? set_memory_error(error) : STATUS_OK;
}

static status_t open_tsv(void **state, view_t *view, kstring_t *text, error_info_t *error)
{
    const stored_t *table = &view->table;
    if (table->header.summary_only)
        return set_field_error(error, ERR_INPUT, "format",
                               "the job kept only its summary (summary_only): ask for the format "
                               "summary, bedgraph, bedgraph-young or json");
    arena_t *arena = &view->arena;
    tsv_t *self = *state = arena_array(arena, tsv_t, 1);
    if (self == nullptr)
        return set_memory_error(error);
    *self = (tsv_t){.view = view, .next_contig = view->region.first_contig};
    size_t max_length = WORD_BLOCK, groups = 1;
    self->contig_word =
        words_from_names(arena, table->contig_name, table->header.contig_count, &max_length);
    self->haplotype_word =
        words_from_names(arena, table->haplotype_name, table->header.haplotype_count, &max_length);
    self->max_line_length = (TABLE_MAX_COLUMNS + 4) * (max_length + 1) + WORD_BLOCK;
    self->row_prefix = arena_array(arena, char, self->max_line_length);
    self->numerals = arena_array(arena, numerals_t, 1);

    for (size_t i = 1; i < view->series_count; i++)
        groups += starts_group(view->series, i);
    self->tile_rows = divide_up(TILE_CELLS, groups * TABLE_GROUP);
    self->group_codes = self->tile_rows * table->columns->column_count * TABLE_GROUP;
    self->tile = arena_alloc(arena, groups, self->group_codes * sizeof *self->tile);
    return arena->failed ? set_memory_error(error) : put_header(table->columns, text, error);
}

/* Moves on to a contig that has rows left; false at the end. */
static bool find_row(tsv_t *self)
{
    while (self->row == self->end_row) {
        if (self->next_contig == self->view->region.end_contig)
            return false;
        self->contig = self->next_contig++;
        cohort_range_t range = view_get_range(self->view, self->contig);
        self->rows = stored_get_rows(&self->view->table, self->contig);
        self->row = self->tile_end = rows_through(&self->rows, range.start);
        self->end_row = rows_through(&self->rows, range.end);
    }
    return true;
}

static status_t read_tile(tsv_t *self, error_info_t *error)
{
    const view_t *view = self->view;
    self->tile_first = self->row;
    self->tile_end = min_size(self->row + self->tile_rows, self->end_row);
    uint16_t *code = self->tile;
    for (size_t i = 0; i < view->series_count; i++) {
        if (!starts_group(view->series, i))
            continue;
        TRY(stored_read(&view->table, view->series[i] / TABLE_GROUP, self->contig, self->row,
                        self->tile_end - self->row, code, error));
        code += self->group_codes;
    }
    return STATUS_OK;
}

/* `code` is the series' first column, and the others follow at steps of `width`. */
static inline char *put_fields(const tsv_t *self, char *out, uint32_t series, const uint16_t *code,
                               size_t width)
{
    const stored_t *table = &self->view->table;
    const table_columns_t columns = *table->columns;
    pair_t members = stored_get_members(table, series);
    out = word_put(out, self->haplotype_word[members.first]);
    if (columns.member_count == 2) {
        *out++ = '\t';
        out = word_put(out, self->haplotype_word[members.second]);
    }
    for (size_t c = 0; c < columns.column_count; c++, code += width) {
        *out++ = '\t';
        out = columns.column[c].type == COLUMN_HAPLOTYPE
                  ? word_put(out, self->haplotype_word[*code % table->header.haplotype_count])
                  : numerals_put(self->numerals, out, *code);
    }
    *out++ = '\n';
    return out;
}

static status_t put_row(tsv_t *self, kstring_t *text, error_info_t *error)
{
    const view_t *view = self->view;
    if (ks_expand(text, view->series_count * self->max_line_length) < 0)
        return set_memory_error(error);
    word_t row_prefix = {self->row_prefix, (size_t)sprintf(self->row_prefix, "%s\t%" PRIu32 "\t",
                                                           self->contig_word[self->contig].text,
                                                           rows_position(&self->rows, self->row))};
    size_t lines_before = (self->row - self->tile_first) * view->table.columns->column_count;
    size_t groups = 0, width = 0;
    const uint16_t *code = self->tile;
    char *out = text->s + text->l;
    for (size_t i = 0; i < view->series_count; i++) {
        uint32_t series = view->series[i];
        if (starts_group(view->series, i)) {
            width = stored_get_group_width(&view->table.header, series / TABLE_GROUP);
            code = self->tile + groups++ * self->group_codes + lines_before * width;
        }
        out =
            put_fields(self, word_put(out, row_prefix), series, code + series % TABLE_GROUP, width);
    }
    text->l = (size_t)(out - text->s);
    return STATUS_OK;
}

static status_t next_tsv(void *state, kstring_t *text, error_info_t *error)
{
    tsv_t *self = state;
    for (; text->l < FORMAT_BATCH_BYTES && find_row(self); self->row++) {
        if (self->row == self->tile_end)
            TRY(read_tile(self, error));
        TRY(put_row(self, text, error));
    }
    return STATUS_OK;
}

const table_format_t format_tsv = {"tsv", "text/tab-separated-values; charset=utf-8", ".tsv",
                                   open_tsv, next_tsv};
