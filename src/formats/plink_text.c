/* PLINK's lists of variants (.bim, .map) and of samples (.fam, .tfam), and SHAPEIT's .sample. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/map_points.h"
#include "formats/plink.h"
#include "formats/readers.h"
#include "formats/tabular.h"

enum { CONTIG, VARIANT_ID, DISTANCE, POSITION, MAP_COLUMNS, BIM_COLUMNS = MAP_COLUMNS + 2 };
enum { FAMILY, INDIVIDUAL, FATHER, MOTHER, SEX, PHENOTYPE, FAM_COLUMNS };

static constexpr size_t MAP_COLUMNS_WITHOUT_DISTANCE = 3;

static bool is_base(char allele)
{
    return allele == 'A' || allele == 'C' || allele == 'G' || allele == 'T';
}

void plink_set_bases(builder_t *builder, char allele_0, char allele_1)
{
    if (is_base(allele_0) && is_base(allele_1))
        builder_set_bases(builder, allele_0, allele_1);
}

status_t plink_append_payload(builder_t *builder, size_t *capacity, const void *bytes, size_t size,
                              error_info_t *error)
{
    dataset_t *data = &builder->data;
    if (!array_reserve(&data->payload, capacity, data->head.payload_bytes + size + 1))
        return set_memory_error(error);
    if (size > 0)
        memcpy(data->payload + data->head.payload_bytes, bytes, size);
    data->head.payload_bytes += size;
    return STATUS_OK;
}

/* A row of BED or of a HapMap has a position in its second column, and an end or rate next. */
static bool is_variant_row(char *const *field, size_t count)
{
    uint32_t number, position;
    double distance = 0;
    bool is_named = count > VARIANT_ID && !field_parse_position(field[VARIANT_ID], &number);
    if (count == MAP_COLUMNS_WITHOUT_DISTANCE)
        return is_named && isalpha((unsigned char)field[VARIANT_ID][0]) &&
               field_parse_position(field[2], &position);
    if ((count != MAP_COLUMNS && count != BIM_COLUMNS) ||
        !field_parse_number(field[DISTANCE], &distance) ||
        !field_parse_position(field[POSITION] + (field[POSITION][0] == '-'), &position))
        return false;
    if (count == BIM_COLUMNS) /* a .fam has 0, or a parent's name, in place of the position */
        return !isdigit((unsigned char)field[MAP_COLUMNS][0]) ||
               (position > 0 && (is_named || distance < number));
    return is_named || (strchr(field[POSITION], '.') == nullptr && distance < position &&
                        (distance < number || !field_parse_position(field[DISTANCE], &number)));
}

/* The column count of the previewed variant rows, or 0 if most rows are something else. */
static size_t count_variant_columns(const preview_t *preview)
{
    size_t row_count = 0, column_count = 0;
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++)
        if (is_variant_row(row->field, row->count) && (row_count++ == 0 || row->count > 3))
            column_count = row->count;
    size_t required_count = column_count == MAP_COLUMNS_WITHOUT_DISTANCE
                                ? preview->row_count
                                : preview->row_count / 2 + 1;
    return row_count >= required_count ? column_count : 0;
}

bool is_plink_variants(const preview_t *preview)
{
    return count_variant_columns(preview) > 0;
}

typedef struct {
    builder_t *builder;
    size_t column_count, payload_capacity;
    map_points_t points;
    bool has_distances;
} variant_reader_t;

static status_t read_variant(void *context, const tabular_t *table, error_info_t *error)
{
    variant_reader_t *self = context;
    dataset_head_t *head = &self->builder->data.head;
    if (head->payload_variant_count == 0 && fields_are_title(table->cell, table->cell_count) &&
        (table->cell_count != self->column_count ||
         !isdigit((unsigned char)*tabular_get_cell(table, POSITION))))
        return STATUS_OK;
    if (table->cell_count != self->column_count)
        return set_error(error, ERR_INPUT,
                         "the row has %zu columns, and the PLINK variants before it have %zu",
                         table->cell_count, self->column_count);
    if (head->payload_variant_count++ == MAX_SITES)
        return set_error(error, ERR_LIMIT, "there are more than %d variants", MAX_SITES);
    bool has_distance = self->column_count >= MAP_COLUMNS;
    const char *position = table->cell[has_distance ? POSITION : DISTANCE];
    const char *distance = has_distance ? table->cell[DISTANCE] : "0";
    plink_variant_t variant = {.allele = {ALLELE_MISSING, ALLELE_MISSING}};
    map_point_t point = {};
    bool is_excluded = *position == '-'; /* PLINK's convention */
    if (!field_parse_position(position + is_excluded, &variant.position))
        return field_reject_position(position, "position", error);
    if (strcmp(distance, "0") != 0 && !field_parse_number(distance, &point.distance))
        return set_error(error, ERR_INPUT, "the distance is '%.40s', not a number", distance);
    for (size_t k = MAP_COLUMNS; k < self->column_count; k++)
        variant.allele[k - MAP_COLUMNS] =
            plink_encode_allele(table->cell[k], strlen(table->cell[k]));
    if (is_excluded || strcmp(table->cell[CONTIG], "0") == 0) {
        variant.position = 0;
    } else {
        TRY(builder_add_contig(self->builder, table->cell[CONTIG], &variant.contig, error));
        point.contig = variant.contig;
        point.position = max_size(variant.position, 1);
        self->has_distances |= point.distance != 0;
        TRY(map_points_add(&self->points, point, error));
    }
    return plink_append_payload(self->builder, &self->payload_capacity, &variant, sizeof variant,
                                error);
}

/* Unusable distances are no error, since a fileset does not need them. */
status_t read_plink_variants(builder_t *builder, lines_t *lines, error_info_t *error)
{
    preview_t preview;
    TRY(preview_read(&preview, lines, error));
    variant_reader_t reader = {builder, .column_count = count_variant_columns(&preview)};
    preview_row_t last; /* where tabs separate every column, a name may contain spaces */
    bool has_tabs = preview_split_row(&last, &preview.row[preview.row_count - 1], '\t') &&
                    last.separator == '\t' && last.count == reader.column_count;
    tabular_layout_t layout = {.separator = has_tabs ? '\t' : '\0'};
    status_t status = tabular_read_rows(lines, &layout, read_variant, &reader, error);
    if (status == STATUS_OK && reader.has_distances &&
        map_points_sort(&reader.points, builder, error) == STATUS_OK) {
        status = map_points_store(&reader.points, MAP_UNIT_UNSTATED, builder, error);
        if (reader.column_count == MAP_COLUMNS)
            builder->data.head.format = FORMAT_MAP;
    }
    free(reader.points.point);
    return status;
}

bool is_plink_sample_row(char *const *field, size_t count)
{
    double number;
    return count >= FAM_COLUMNS && tabular_matches_name(field[SEX], "[0129] na") &&
           (field_parse_number(field[PHENOTYPE], &number) || strcmp(field[PHENOTYPE], "NA") == 0);
}

static bool is_shapeit_header(char *const *field, size_t count)
{
    return count >= 2 && strcmp(field[FAMILY], "ID_1") == 0 &&
           strcmp(field[INDIVIDUAL], "ID_2") == 0;
}

/* Six columns of BED never have 0 for both parents, or a name second. */
bool is_sample_list(const preview_t *preview)
{
    bool is_unlike_bed = false;
    uint32_t position;
    if (preview->row_count > 0 && is_shapeit_header(preview->row->field, preview->row->count))
        return true;
    for (const preview_row_t *row = preview->row; row < preview->row + preview->row_count; row++) {
        if (row->count != FAM_COLUMNS || !is_plink_sample_row(row->field, row->count))
            return false;
        is_unlike_bed |= !field_parse_position(row->field[INDIVIDUAL], &position) ||
                         strcmp(row->field[FATHER], "0") == 0;
    }
    return is_unlike_bed;
}

status_t plink_names_add(plink_names_t *self, const char *family, const char *individual,
                         error_info_t *error)
{
    if (self->count++ == MAX_SAMPLES)
        return set_error(error, ERR_LIMIT, "there are more than %d samples; keep fewer",
                         MAX_SAMPLES);
    self->has_duplicates |= names_find(&self->individuals, individual) != NAME_NONE;
    if (!names_set(&self->individuals, individual, 0) ||
        ksprintf(&self->text[0], "%s%c", individual, '\0') < 0 ||
        ksprintf(&self->text[1], "%s_%s%c", family, individual, '\0') < 0)
        return set_memory_error(error);
    return STATUS_OK;
}

status_t plink_names_store(const plink_names_t *self, builder_t *builder, size_t *capacity,
                           error_info_t *error)
{
    const kstring_t *text = &self->text[self->has_duplicates];
    builder->data.head.payload_sample_count = self->count;
    return plink_append_payload(builder, capacity, text->s, text->l, error);
}

void plink_names_free(plink_names_t *self)
{
    names_free(&self->individuals);
    ks_free(&self->text[0]);
    ks_free(&self->text[1]);
}

typedef struct {
    plink_names_t names;
    size_t row_count;
    bool is_shapeit; /* its second row gives the columns' types */
} sample_reader_t;

static status_t read_sample(void *context, const tabular_t *table, error_info_t *error)
{
    sample_reader_t *self = context;
    self->is_shapeit |= self->row_count == 0 && is_shapeit_header(table->cell, table->cell_count);
    if (++self->row_count <= 2 && self->is_shapeit)
        return STATUS_OK;
    if (table->cell_count < (self->is_shapeit ? INDIVIDUAL + 1 : FAM_COLUMNS))
        return set_error(error, ERR_INPUT, "the sample's row has only %zu columns",
                         table->cell_count);
    return plink_names_add(&self->names, table->cell[FAMILY], table->cell[INDIVIDUAL], error);
}

status_t read_sample_list(builder_t *builder, lines_t *lines, error_info_t *error)
{
    sample_reader_t reader = {};
    status_t status = tabular_read_rows(lines, &(tabular_layout_t){}, read_sample, &reader, error);
    if (status == STATUS_OK && reader.names.count == 0)
        status = set_error(error, ERR_INPUT, "the list of samples is empty");
    if (status == STATUS_OK)
        status = plink_names_store(&reader.names, builder, &(size_t){}, error);
    plink_names_free(&reader.names);
    return status;
}
