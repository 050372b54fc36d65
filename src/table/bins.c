#include "table/bins.h"

static constexpr int MAX_CODES = 200000000; /* read for one reply: about a tenth of a second */
static constexpr int MAX_ROWS = 1 << 14;    /* of one bin; keeps a sum of codes within 32 bits */

/* A local genealogy is taken to extend this far from a row. web/model/track.js uses the same. */
static constexpr uint32_t MAX_EXTENSION_BP = 50000;

uint32_t bins_get_edge(const bins_t *self, size_t i)
{
    return self->range.start + (uint32_t)((self->range.end - self->range.start) * i / self->count);
}

/* For a range with no row: selects the preceding row or else the next, if within MAX_EXTENSION_BP.
 */
static void select_adjacent_row(bins_t *self, const rows_t *rows)
{
    size_t start = self->range.start, end = self->range.end;
    size_t lowest = start - min_size(start, MAX_EXTENSION_BP);
    size_t highest = min_size(end + MAX_EXTENSION_BP, UINT32_MAX);
    if (rows_through(rows, (uint32_t)lowest) < self->first_row[0])
        self->first_row[0]--;
    else if (rows_through(rows, (uint32_t)highest) > self->first_row[1])
        self->first_row[1]++;
    self->uses_adjacent_row = true;
}

status_t bins_init(bins_t *self, view_t *view, size_t contig, size_t group_count,
                   error_info_t *error)
{
    const stored_t *table = &view->table;
    *self = (bins_t){.table = table, .range = view_get_range(view, contig)};
    rows_t rows = stored_get_rows(table, contig);
    size_t row_count =
        rows_through(&rows, self->range.end) - rows_through(&rows, self->range.start);
    size_t row_codes = table->columns->column_count * TABLE_GROUP;
    self->count = max_size(min_size(view->bins, row_count), 1);
    self->max_rows = divide_up(MAX_CODES, self->count * max_size(group_count, 1) * row_codes);
    self->max_rows = min_size(self->max_rows, min_size(max_size(row_count, 1), MAX_ROWS));

    arena_t *arena = &view->arena;
    self->first_row = arena_array(arena, size_t, self->count + 1);
    self->code = arena_alloc(arena, self->count, row_codes * sizeof(uint16_t));
    self->read = arena_alloc(arena, self->max_rows, row_codes * sizeof(uint16_t));
    self->code_counts = arena_array(arena, uint32_t, CODES);
    self->probability = arena_array(arena, float, CODE_ONE + 1);
    if (arena->failed)
        return set_memory_error(error);
    for (size_t i = 0; i <= self->count; i++)
        self->first_row[i] = rows_through(&rows, bins_get_edge(self, i));
    if (row_count == 0)
        select_adjacent_row(self, &rows);
    for (int code = 1; code <= CODE_ONE; code++)
        self->probability[code] = expf((float)code_ln(code));
    return STATUS_OK;
}

/* One column of one series, over the rows that were read. */
typedef struct {
    const uint16_t *code;
    size_t count, step;
} cells_t;

static uint16_t find_mode(uint32_t *code_counts, cells_t cells)
{
    uint16_t best = cells.code[0];
    for (size_t row = 0; row < cells.count; row++) {
        uint16_t code = cells.code[row * cells.step];
        if (++code_counts[code] > code_counts[best])
            best = code;
    }
    for (size_t row = 0; row < cells.count; row++)
        code_counts[cells.code[row * cells.step]] = 0;
    return best;
}

/* Over the rows whose `haplotype` cell equals `selected`; over all rows if `haplotype` is nullptr.
 */
static float compute_mean_probability(const float *probability, cells_t cells,
                                      const uint16_t *haplotype, uint16_t selected)
{
    float sum = 0;
    size_t row_count = 0;
    for (size_t row = 0; row < cells.count; row++) {
        if (haplotype != nullptr && haplotype[row * cells.step] != selected)
            continue;
        sum += probability[min_size(cells.code[row * cells.step], CODE_ONE)];
        row_count++;
    }
    return sum / (float)row_count;
}

static void reduce_bin(bins_t *self, size_t width, size_t rows_read, size_t rows_in_bin,
                       uint16_t *out)
{
    const table_columns_t *columns = self->table->columns;
    size_t step = columns->column_count * width;
    uint32_t sum[TABLE_MAX_COLUMNS * TABLE_GROUP] = {};
    for (size_t row = 0; row < rows_read; row++)
        for (size_t i = 0; i < step; i++)
            sum[i] += self->read[row * step + i];

    for (size_t c = 0; c < columns->column_count; c++, out += TABLE_GROUP) {
        column_type_t type = columns->column[c].type;
        float scale = type == COLUMN_EVENT ? (float)rows_in_bin : 1;
        /* A probability column describes the haplotype in the column before it. */
        bool is_conditional =
            type == COLUMN_PROBABILITY && c > 0 && columns->column[c - 1].type == COLUMN_HAPLOTYPE;
        for (size_t s = 0; s < width; s++) {
            cells_t cells = {self->read + c * width + s, rows_read, step};
            if (type == COLUMN_TIME)
                out[s] = (uint16_t)((sum[c * width + s] + rows_read / 2) / rows_read);
            else if (type == COLUMN_HAPLOTYPE)
                out[s] = find_mode(self->code_counts, cells);
            else if (is_conditional)
                out[s] = code_of_ln(logf(compute_mean_probability(
                    self->probability, cells, cells.code - width, (out - TABLE_GROUP)[s])));
            else
                out[s] = code_of_ln(
                    logf(scale * compute_mean_probability(self->probability, cells, nullptr, 0)));
        }
    }
}

status_t bins_fill(bins_t *self, size_t group, error_info_t *error)
{
    size_t width = stored_get_group_width(&self->table->header, group);
    size_t row_codes = self->table->columns->column_count * TABLE_GROUP;
    for (size_t i = 0; i < self->count; i++) {
        size_t rows = self->first_row[i + 1] - self->first_row[i];
        size_t sampled_rows = min_size(rows, self->max_rows);
        if (sampled_rows == 0)
            continue;
        TRY(stored_read(self->table, group, self->range.contig,
                        self->first_row[i] + (rows - sampled_rows) / 2, sampled_rows, self->read,
                        error));
        reduce_bin(self, width, sampled_rows, self->uses_adjacent_row ? 0 : rows,
                   self->code + i * row_codes);
    }
    return STATUS_OK;
}

stored_window_t bins_get_summary(const bins_t *self, size_t i)
{
    stored_window_t sum = {};
    if (!bins_has_rows(self, i))
        return sum;
    const stored_contig_t *contig = &self->table->contig[self->range.contig];
    uint32_t window_bp = self->table->header.window_bp;
    size_t last = stored_find_window(contig, window_bp, bins_get_edge(self, i + 1));
    for (size_t w = stored_find_window(contig, window_bp, bins_get_edge(self, i) + 1); w <= last;
         w++) {
        sum.cells += self->table->window[w].cells;
        sum.code_sum += self->table->window[w].code_sum;
        sum.young += self->table->window[w].young;
    }
    return sum;
}
