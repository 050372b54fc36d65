/* Masks that list intervals: BED and any table with its three columns, GFF and GTF, Picard's
 * interval lists and RepeatMasker's .out. */
#include <string.h>

#include "formats/mask_labels.h"
#include "formats/readers.h"
#include "formats/tabular.h"

enum { START, END, CONTIG, LABEL, RULE_COUNT };

static const column_rule_t RULES[RULE_COUNT] = {
    [START] = {"chromstart genostart start txstart start* *start begin* from left",
               .is_required = true, .is_numeric = true},
    [END] = {"chromend genoend end txend stop end* stop* *end to right", .is_required = true,
             .is_numeric = true},
    [CONTIG] =
        {.patterns =
             "chrom chr chromosome contig genoname seqname* seqid scaffold* chr* contig* seq*"},
    [LABEL] = {.patterns = "state status callable* *depth* *coverage* cov mappab* value"},
};

/* What R, pandas and spreadsheets call columns that have no names. */
static const char DEFAULT_NAMES[] = "[a-z] [vx][0-9]* col* field* unnamed*";

enum { GFF_CONTIG, GFF_TYPE = 2, GFF_START, GFF_END, GFF_STRAND = 6, GFF_MIN_COLUMNS = 8 };

typedef struct {
    builder_t *builder;
    mask_labels_t labels;
    bool is_one_based, is_gff;
    bool has_ended; /* at a GFF's trailing sequences */
} mask_reader_t;

static bool has_interval(const preview_row_t *row, size_t contig_column, span_t *span)
{
    return contig_column + 2 < row->count &&
           field_parse_position(row->field[contig_column + 1], &span->start) &&
           field_parse_position(row->field[contig_column + 2], &span->end);
}

/* How the previewed rows read if a contig, a start and an end begin at one column. */
typedef struct {
    size_t row_count, ordered_count; /* with two positions; and with start <= end */
    size_t named_count;              /* whose contig is not a number */
    size_t repeated_count;           /* whose contig is the previous row's, and is not "0" */
} column_evidence_t;

static column_evidence_t examine_column(const preview_t *preview, size_t column)
{
    column_evidence_t evidence = {};
    const char *previous = "";
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++) {
        span_t span;
        double number;
        if (!has_interval(row, column, &span))
            continue;
        const char *contig = row->field[column];
        evidence.row_count++;
        evidence.ordered_count += span.start <= span.end;
        evidence.named_count += *contig != '\0' && !field_parse_number(contig, &number);
        evidence.repeated_count += strcmp(contig, previous) == 0 && strcmp(contig, "0") != 0;
        previous = contig;
    }
    return evidence;
}

/* Without a header, the contig is the first name before two ordered positions. A numeric contig is
 * in the first column, unless the second repeats as it does after a row index or UCSC's `bin`. */
static size_t infer_contig_column(const preview_t *preview)
{
    column_evidence_t first = examine_column(preview, 0), second = examine_column(preview, 1);
    if (2 * first.named_count > first.row_count)
        return 0;
    bool is_first_valid = first.row_count > 0 && first.ordered_count == first.row_count;
    if (second.ordered_count == second.row_count && second.row_count + 1 >= first.row_count &&
        2 * (second.repeated_count + 1) > second.row_count && second.repeated_count > 0)
        return 1;
    for (size_t column = 1; !is_first_valid && column + 2 < PREVIEW_FIELDS; column++) {
        column_evidence_t evidence = examine_column(preview, column);
        if (2 * evidence.named_count > preview->row_count &&
            evidence.ordered_count == evidence.row_count)
            return column;
    }
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++)
        if (row->count >= 3 && field_has_ambiguous_point(row->field[2]))
            return 0; /* so that the reader explains */
    return first.row_count > 0 ? 0 : NO_COLUMN;
}

/* The first column with a known state, or else the one after the coordinates. */
static size_t infer_label_column(const preview_t *preview, const tabular_layout_t *layout)
{
    size_t last = max_size(layout->column[CONTIG], layout->column[END]);
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++)
        for (size_t k = layout->has_row_index; k < row->count; k++)
            if (row->line_number >= layout->first_line &&
                mask_labels_classify_state(row->field[k]) != LABEL_OTHER)
                return k - layout->has_row_index;
    return max_size(last, layout->column[START]) + 1;
}

static bool find_layout(tabular_layout_t *layout, const preview_t *preview)
{
    size_t *column = layout->column;
    if (tabular_find_header(layout, preview, RULES, RULE_COUNT) &&
        (column[CONTIG] != NO_COLUMN || column[START] > 0)) {
        column[CONTIG] = column[CONTIG] != NO_COLUMN ? column[CONTIG] : column[START] - 1;
    } else {
        size_t contig = infer_contig_column(preview);
        if (contig == NO_COLUMN)
            return false;
        *layout = (tabular_layout_t){
            .column = {
                [CONTIG] = contig, [START] = contig + 1, [END] = contig + 2, [LABEL] = NO_COLUMN}};
    }
    if (column[LABEL] == NO_COLUMN)
        column[LABEL] = infer_label_column(preview, layout);
    return true;
}

bool is_bed(const preview_t *preview)
{
    tabular_layout_t layout;
    return find_layout(&layout, preview);
}

bool is_gff(const preview_t *preview)
{
    preview_row_t row;
    span_t span;
    return preview->row_count > 0 && preview_split_row(&row, preview->row, '\t') &&
           row.count >= GFF_MIN_COLUMNS && has_interval(&row, GFF_TYPE, &span) &&
           !has_interval(&row, GFF_CONTIG, &span) && strlen(row.field[GFF_STRAND]) == 1 &&
           strchr("+-.?", row.field[GFF_STRAND][0]) != nullptr;
}

/* Three numeric columns could be anything, so a header that names them otherwise is believed. */
static status_t check_unrecognized_header(const preview_t *preview, const tabular_layout_t *layout,
                                          error_info_t *error)
{
    size_t contig = layout->column[CONTIG], first = 0;
    span_t span;
    while (first < preview->row_count && !has_interval(&preview->row[first], contig, &span))
        first++;
    if (layout->header_line > 0 || first == 0 || first == preview->row_count ||
        examine_column(preview, contig).named_count > 0)
        return STATUS_OK;
    const preview_row_t *row = &preview->row[first], *header = row - 1;
    if (header->count != row->count || header->separator != row->separator ||
        !fields_are_title(header->field + contig, 3) ||
        tabular_matches_name(header->field[contig], RULES[CONTIG].patterns) ||
        tabular_matches_name(header->field[contig + 1], DEFAULT_NAMES))
        return STATUS_OK;
    return set_error(error, ERR_INPUT,
                     "the header names the columns '%.30s', '%.30s' and '%.30s', so this is not a "
                     "mask; if it is one, name them chrom, start and end",
                     header->field[contig], header->field[contig + 1], header->field[contig + 2]);
}

/* Titles, and the header "0,1,2" that pandas gives to columns without names. */
static bool is_heading(const char *contig, const char *start, const char *end)
{
    double number;
    return !(field_parse_number(start, &number) || field_parse_number(end, &number)) ||
           (strcmp(contig, "0") == 0 && strcmp(start, "1") == 0 && strcmp(end, "2") == 0);
}

static status_t read_interval(void *context, const tabular_t *table, error_info_t *error)
{
    mask_reader_t *self = context;
    const char *cell[RULE_COUNT];
    for (size_t rule = 0; rule < RULE_COUNT; rule++)
        cell[rule] = tabular_get_cell(table, table->layout.column[rule]);
    self->has_ended |= self->is_gff && table->cell[0][0] == '>';
    if (self->has_ended || (self->is_one_based && table->cell[0][0] == '@'))
        return STATUS_OK;
    span_t span = {.fraction = 1};
    bool has_start = field_parse_position(cell[START], &span.start);
    bool has_end = field_parse_position(cell[END], &span.end);
    if (self->labels.row_count == 0 && (!(has_start || has_end) || span.end == 2) &&
        is_heading(cell[CONTIG], cell[START], cell[END]))
        return STATUS_OK;
    if (*cell[CONTIG] == '\0' || *cell[START] == '\0' || *cell[END] == '\0')
        return set_error(error, ERR_INPUT, "a mask's row needs a contig, a start and an end");
    if (!has_start || !has_end)
        return field_reject_position(cell[has_start ? END : START], has_start ? "end" : "start",
                                     error);
    if (span.end < span.start)
        return set_error(error, ERR_INPUT, "the interval ends at %u, before its start at %u",
                         span.end, span.start);
    span.start -= self->is_one_based && span.start > 0;
    if (self->is_gff && span.start == 0 && /* a feature that only declares the sequence */
        tabular_matches_name(tabular_get_cell(table, GFF_TYPE),
                             "region chromosome contig scaffold supercontig"))
        return STATUS_OK;
    TRY(builder_add_contig(self->builder, cell[CONTIG], &span.contig, error));
    mask_labels_add_row(&self->labels, span, cell[LABEL]);
    return STATUS_OK;
}

static status_t read_intervals(mask_reader_t *self, lines_t *lines, const tabular_layout_t *layout,
                               error_info_t *error)
{
    self->builder->data.head.listed = true;
    status_t status = tabular_read_rows(lines, layout, read_interval, self, error);
    if (status == STATUS_OK)
        status = mask_labels_store(&self->labels, self->builder,
                                   layout->column[LABEL] + 1 + layout->has_row_index, error);
    mask_labels_free(&self->labels);
    return status;
}

status_t read_bed(builder_t *builder, lines_t *lines, error_info_t *error)
{
    preview_t preview;
    TRY(preview_read(&preview, lines, error));
    tabular_layout_t layout = {
        .column = {[CONTIG] = 0, [START] = 1, [END] = 2, [LABEL] = NO_COLUMN}};
    bool is_interval_list = preview.text[0] == '@';
    bool is_repeatmasker = strncmp(preview.text, "SW ", 3) == 0;
    if (!is_interval_list && find_layout(&layout, &preview))
        TRY(check_unrecognized_header(&preview, &layout, error));
    mask_reader_t reader = {builder, .is_one_based = is_interval_list || is_repeatmasker};
    return read_intervals(&reader, lines, &layout, error);
}

/* SAM has the same header, but its rows have a name in the third column. */
bool is_interval_list(const preview_t *preview)
{
    const char *line = preview->text;
    if (strncmp(line, "@HD\t", 4) != 0 && strncmp(line, "@SQ\t", 4) != 0)
        return false;
    while (*line == '@' && strchr(line, '\n') != nullptr)
        line = strchr(line, '\n') + 1;
    preview_row_t row = {.line = line, .length = strcspn(line, "\n")};
    span_t span;
    return preview_split_row(&row, &row, '\t') && row.count <= 5 && has_interval(&row, 0, &span);
}

status_t read_gff(builder_t *builder, lines_t *lines, error_info_t *error)
{
    tabular_layout_t layout = {
        .separator = '\t',
        .column = {
            [CONTIG] = GFF_CONTIG, [START] = GFF_START, [END] = GFF_END, [LABEL] = NO_COLUMN}};
    mask_reader_t reader = {builder, .is_one_based = true, .is_gff = true};
    return read_intervals(&reader, lines, &layout, error);
}
