#include "table/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "spec/document.h"
#include "table/stored.h"

static constexpr double MAX_LINES = 1e9;
static constexpr double MAX_WINDOWS = 4e6;
static constexpr int BATCH_ROWS = 256; /* encoded and written at once */

struct table_writer {
    table_layout_t layout;
    const table_columns_t *columns;
    stored_header_t header;
    arena_t arena;
    stored_contig_t *contig;
    stored_window_t *window;
    const char *path; /* of a file that is not finished, or nullptr */
    int fd;
};

/* ---- planning ---- */

static size_t count_names(const cohort_t *cohort)
{
    return cohort->contig_count + 2 * cohort->individual_count;
}

static const char *get_name(const cohort_t *cohort, size_t i)
{
    return i < cohort->contig_count ? cohort->contig[i].name
                                    : cohort->haplotype_name[i - cohort->contig_count];
}

/* `record` [contig_count] may be nullptr. */
static stored_header_t plan_layout(const table_layout_t *layout, stored_contig_t *record)
{
    const cohort_t *cohort = layout->cohort;
    stored_header_t header = {.version = STORED_VERSION,
                              .kind = layout->kind,
                              .window_bp = layout->window_bp,
                              .summary_only = layout->summary_only,
                              .contig_count = cohort->contig_count,
                              .haplotype_count = 2 * cohort->individual_count,
                              .series_count = layout->series_count,
                              .pair_count = layout->kind == TABLE_TMRCA ? layout->series_count : 0};
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const rows_t *rows = &layout->rows[c];
        stored_contig_t contig = {.start = cohort->contig[c].start,
                                  .end = cohort->contig[c].end,
                                  .first = rows->first,
                                  .stride = rows->listed == nullptr ? rows->stride : 0,
                                  .row_count = rows->count,
                                  .first_row = header.row_count,
                                  .first_listed = header.listed_count,
                                  .first_window = header.window_count};
        header.row_count += rows->count;
        header.listed_count += rows->listed == nullptr ? 0 : rows->count;
        if (layout->window_bp > 0 && rows->count > 0)
            header.window_count = stored_find_window(&contig, layout->window_bp, contig.end) + 1;
        if (record != nullptr)
            record[c] = contig;
    }
    for (size_t i = 0; i < count_names(cohort); i++)
        header.name_bytes += strlen(get_name(cohort, i)) + 1;
    return header;
}

/* The smallest of 1, 2, 5, 10, ... bases that cuts the contigs into at most `maximum` parts. */
static double choose_spacing(const cohort_t *cohort, double maximum)
{
    for (double spacing = 1;;) {
        const double factor[] = {2, 2.5, 2};
        for (size_t i = 0; i < COUNT_OF(factor); spacing *= factor[i++]) {
            double parts = 0;
            for (size_t c = 0; c < cohort->contig_count; c++)
                parts += floor(cohort->contig[c].end / spacing) -
                         floor(cohort->contig[c].start / spacing);
            if (parts <= maximum)
                return spacing;
        }
    }
}

status_t table_check(const table_layout_t *layout, uint64_t *bytes, error_info_t *error)
{
    stored_header_t header = plan_layout(layout, nullptr);
    *bytes = stored_get_offsets(&header).end;
    double contigs = (double)header.contig_count, series = (double)header.series_count;
    if ((double)header.window_count > MAX_WINDOWS + contigs)
        return set_field_error(
            error, ERR_LIMIT, "window",
            "the summary would have %.3g windows, and the limit is %.3g; a window "
            "of %.0f would fit",
            (double)header.window_count, MAX_WINDOWS, choose_spacing(layout->cohort, MAX_WINDOWS));
    double lines = series * (double)header.row_count;
    if (layout->summary_only || lines <= MAX_LINES)
        return STATUS_OK;
    if (layout->kind == TABLE_GENEALOGY)
        return set_field_error(error, ERR_LIMIT, "region",
                               "the table would have %.3g rows, and the limit is %.3g; choose a "
                               "region of at most %.0f sites",
                               lines, MAX_LINES, floor(MAX_LINES / series));
    return set_field_error(
        error, ERR_LIMIT, "stride",
        "the table would have %.3g rows, and the limit is %.3g; a stride of %.0f "
        "would fit, or set summary_only, or choose a region or fewer pairs",
        lines, MAX_LINES, choose_spacing(layout->cohort, MAX_LINES / series));
}

/* ---- writing ---- */

static status_t write_bytes(const table_writer_t *self, uint64_t offset, const void *data,
                            size_t bytes, error_info_t *error)
{
    for (size_t done = 0; self->path != nullptr && done < bytes;) {
        ssize_t written =
            pwrite(self->fd, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (written < 0)
            return set_error(error, ERR_IO, "cannot write the job's table: %s", strerror(errno));
        done += (size_t)written;
    }
    return STATUS_OK;
}

status_t table_create(table_writer_t **out, const char *path, const table_layout_t *layout,
                      error_info_t *error)
{
    table_writer_t *self = *out = malloc(sizeof *self);
    if (self == nullptr)
        return set_memory_error(error);
    *self =
        (table_writer_t){.layout = *layout, .columns = table_get_columns(layout->kind), .fd = -1};
    self->contig = arena_array(&self->arena, stored_contig_t, layout->cohort->contig_count);
    self->header = plan_layout(layout, self->contig);
    self->window = arena_array(&self->arena, stored_window_t, self->header.window_count);
    const char *retained = path != nullptr ? arena_string(&self->arena, path) : nullptr;
    if (self->arena.failed)
        return set_memory_error(error);
    if (path == nullptr)
        return STATUS_OK;
    self->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (self->fd < 0)
        return set_error(error, ERR_IO, "cannot create the job's table: %s", strerror(errno));
    self->path = retained;
    return STATUS_OK;
}

static inline void encode_values(column_type_t type, const float *value, size_t count,
                                 uint16_t *code)
{
    if (type == COLUMN_TIME)
        for (size_t i = 0; i < count; i++)
            code[i] = code_of_ln(value[i]);
    else
        for (size_t i = 0; i < count; i++)
            code[i] = type == COLUMN_HAPLOTYPE ? (uint16_t)value[i] : code_of_ln(logf(value[i]));
}

/* The rows of one group in one batch. */
typedef struct {
    size_t contig, first_row, row_count, width;
    uint16_t code[BATCH_ROWS * TABLE_MAX_COLUMNS * TABLE_GROUP];
} batch_t;

static void add_to_window(stored_window_t *window, const uint16_t *median, size_t row_count,
                          size_t width, size_t row_step, uint16_t young_code)
{
    uint32_t sum = 0, young = 0;
    for (size_t row = 0; row < row_count; row++, median += row_step) {
        for (size_t i = 0; i < width; i++) {
            sum += median[i];
            young += median[i] < young_code;
        }
    }
    __atomic_fetch_add(&window->cells, row_count * width, __ATOMIC_RELAXED);
    __atomic_fetch_add(&window->code_sum, sum, __ATOMIC_RELAXED);
    __atomic_fetch_add(&window->young, young, __ATOMIC_RELAXED);
}

static void summarise_batch(table_writer_t *self, const batch_t *batch)
{
    const rows_t *rows = &self->layout.rows[batch->contig];
    uint32_t window_bp = self->layout.window_bp;
    uint16_t young_code = code_of_ln((float)log(self->layout.young_gen));
    size_t row_step = self->columns->column_count * batch->width;
    const uint16_t *median = batch->code + self->columns->median * batch->width;
    for (size_t row = 0, end = 0; row < batch->row_count; row = end) {
        uint32_t position = rows_position(rows, batch->first_row + row);
        size_t last_bp = divide_up(position, window_bp) * window_bp;
        while (end < batch->row_count && rows_position(rows, batch->first_row + end) <= last_bp)
            end++;
        size_t window = stored_find_window(&self->contig[batch->contig], window_bp, position);
        add_to_window(&self->window[window], median + row * row_step, end - row, batch->width,
                      row_step, young_code);
    }
}

/* `value` is the tile's, moved to the batch's corner. */
static status_t write_batch(table_writer_t *self, batch_t *batch, size_t group, const float *value,
                            size_t stride, error_info_t *error)
{
    size_t columns = self->columns->column_count;
    for (size_t c = 0; c < columns; c++) {
        if (self->layout.summary_only && c != self->columns->median)
            continue;
        for (size_t line = c; line < batch->row_count * columns; line += columns)
            encode_values(self->columns->column[c].type, value + line * stride, batch->width,
                          batch->code + line * batch->width);
    }
    if (self->layout.window_bp > 0)
        summarise_batch(self, batch);
    if (self->layout.summary_only)
        return STATUS_OK;
    uint64_t row = self->contig[batch->contig].first_row + batch->first_row;
    return write_bytes(self, stored_get_cell_offset(&self->header, group, row), batch->code,
                       batch->row_count * columns * batch->width * sizeof *batch->code, error);
}

status_t table_write(table_writer_t *self, const table_tile_t *tile, error_info_t *error)
{
    batch_t batch;
    batch.contig = tile->contig;
    size_t row_floats = self->columns->column_count * tile->stride;
    for (size_t series = 0; series < tile->series_count; series += TABLE_GROUP) {
        size_t group = (tile->first_series + series) / TABLE_GROUP;
        batch.width = stored_get_group_width(&self->header, group);
        for (size_t row = 0; row < tile->row_count; row += BATCH_ROWS) {
            batch.first_row = tile->first_row + row;
            batch.row_count = min_size(BATCH_ROWS, tile->row_count - row);
            TRY(write_batch(self, &batch, group, tile->value + row * row_floats + series,
                            tile->stride, error));
        }
    }
    return STATUS_OK;
}

/* ---- finishing ---- */

static status_t write_index(table_writer_t *self, error_info_t *error)
{
    const table_layout_t *layout = &self->layout;
    stored_header_t *header = &self->header;
    stored_offsets_t at = stored_get_offsets(header);
    TRY(write_bytes(self, at.contigs, self->contig, at.windows - at.contigs, error));
    TRY(write_bytes(self, at.windows, self->window, at.pairs - at.windows, error));
    TRY(write_bytes(self, at.pairs, layout->pair, at.listed - at.pairs, error));
    for (size_t c = 0; c < header->contig_count; c++)
        if (layout->rows[c].listed != nullptr)
            TRY(write_bytes(self, at.listed + self->contig[c].first_listed * sizeof(uint32_t),
                            layout->rows[c].listed, layout->rows[c].count * sizeof(uint32_t),
                            error));

    char *names = arena_array(&self->arena, char, header->name_bytes), *end = names;
    if (names == nullptr)
        return set_memory_error(error);
    for (size_t i = 0; i < count_names(layout->cohort); i++) {
        char *name = end;
        end = stpcpy(name, get_name(layout->cohort, i)) + 1;
        text_sanitise(name);
    }
    TRY(write_bytes(self, at.names, names, header->name_bytes, error));
    memcpy(header->magic, STORED_MAGIC, sizeof header->magic);
    return write_bytes(self, 0, header, sizeof *header, error);
}

static json_t *describe_table(const table_writer_t *self)
{
    const table_layout_t *layout = &self->layout;
    const cohort_t *cohort = layout->cohort;
    json_t *haplotypes = json_array(), *contigs = json_array();
    for (size_t h = 0; h < self->header.haplotype_count; h++)
        document_append(&haplotypes, document_from_text(cohort->haplotype_name[h]));
    for (size_t c = 0; c < cohort->contig_count; c++) {
        const contig_t *contig = &cohort->contig[c];
        if (layout->rows[c].count > 0)
            document_append(
                &contigs, json_pack("{so sI sI}", "name", document_from_text(contig->name), "from",
                                    (json_int_t)contig->start + 1, "to", (json_int_t)contig->end));
    }
    return json_pack("{sI sI so so sI sf sb}", "rows",
                     (json_int_t)self->header.row_count * (json_int_t)layout->series_count,
                     "series", (json_int_t)layout->series_count, "haplotypes", haplotypes,
                     "contigs", contigs, "window_bp", (json_int_t)layout->window_bp,
                     "young_generations", layout->young_gen, "summary_only", layout->summary_only);
}

status_t table_finish(table_writer_t *self, json_t *into, error_info_t *error)
{
    TRY(document_set(into, "table", describe_table(self), error));
    if (self->path == nullptr)
        return STATUS_OK;
    TRY(write_index(self, error));
    int closed = close(self->fd); /* a network file system may report a full disk only now */
    self->fd = -1;
    if (closed != 0)
        return set_error(error, ERR_IO, "cannot write the job's table: %s", strerror(errno));
    self->path = nullptr;
    return STATUS_OK;
}

void table_writer_free(table_writer_t *self)
{
    if (self == nullptr)
        return;
    if (self->fd >= 0)
        close(self->fd);
    if (self->path != nullptr)
        unlink(self->path);
    arena_free(&self->arena);
    free(self);
}
