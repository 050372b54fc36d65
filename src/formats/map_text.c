/* Genetic maps: any table whose header names a position and a distance, as HapMap's, SHAPEIT's and
 * IMPUTE's do, and HapMap's without its header. PLINK's are read in plink_text.c. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/map_points.h"
#include "formats/readers.h"
#include "formats/tabular.h"

/* RATE is not read. Its rule keeps "cM/Mb" from being taken for the distance. */
enum { RATE, DISTANCE, POSITION, CONTIG, RULE_COUNT };

static const column_rule_t RULES[RULE_COUNT] = {
    [RATE] = {.patterns = "*cmmb* *cmpermb* *rate*"},
    [DISTANCE] = {"cm *mapcm *morgan* *cm cm* map mapm genetic* gpos* genpos* gendist*",
                  .is_required = true, .is_numeric = true},
    [POSITION] = {"position pos bp *bp pos* phys* *position* *pos coord* mb kb end",
                  .is_required = true, .is_numeric = true},
    [CONTIG] = {.patterns =
                    "chrom chr chromosome contig chr* contig* scaffold* seq* lg linkagegroup"},
};

enum { HAPMAP_CONTIG, HAPMAP_POSITION, HAPMAP_RATE, HAPMAP_DISTANCE, HAPMAP_COLUMNS };

typedef struct {
    builder_t *builder;
    map_points_t points;
    map_unit_t unit;
    double position_bp; /* bases per unit of the position column */
} map_reader_t;

/* The fraction in its third column distinguishes the row from a mask's. */
static bool is_hapmap_row(const preview_row_t *row)
{
    uint32_t position;
    double number;
    return row->count == HAPMAP_COLUMNS &&
           field_parse_position(row->field[HAPMAP_POSITION], &position) &&
           field_parse_number(row->field[HAPMAP_DISTANCE], &number) &&
           field_parse_number(row->field[HAPMAP_RATE], &number) &&
           !field_parse_position(row->field[HAPMAP_RATE], &position) && number > 0;
}

static bool find_layout(tabular_layout_t *layout, const preview_t *preview)
{
    if (tabular_find_header(layout, preview, RULES, RULE_COUNT))
        return true;
    *layout = (tabular_layout_t){.column = {[CONTIG] = HAPMAP_CONTIG,
                                            [POSITION] = HAPMAP_POSITION,
                                            [DISTANCE] = HAPMAP_DISTANCE}};
    for (size_t k = 0; k < preview->row_count; k++)
        if (is_hapmap_row(&preview->row[k]))
            return true;
    return false;
}

bool is_map(const preview_t *preview)
{
    tabular_layout_t layout;
    return find_layout(&layout, preview);
}

static void read_units(map_reader_t *self, const tabular_t *table)
{
    const size_t *column = table->layout.column;
    if (max_size(column[DISTANCE], column[POSITION]) >= table->name_count)
        return;
    const char *distance = table->name[column[DISTANCE]], *position = table->name[column[POSITION]];
    self->unit = tabular_matches_name(distance, "*cm cm* *centi*")  ? MAP_UNIT_CENTIMORGANS
                 : tabular_matches_name(distance, "*morgan* *mapm") ? MAP_UNIT_MORGANS
                                                                    : MAP_UNIT_UNSTATED;
    self->position_bp = tabular_matches_name(position, "*mb *mbp")   ? 1e6
                        : tabular_matches_name(position, "*kb *kbp") ? 1e3
                                                                     : 1;
}

static bool parse_position(const map_reader_t *self, const char *cell, uint32_t *position)
{
    double number;
    if (self->position_bp == 1)
        return field_parse_position(cell, position);
    if (!field_parse_number(cell, &number) || number < 0 ||
        number * self->position_bp > POSITION_MAX)
        return false;
    *position = (uint32_t)round(number * self->position_bp);
    return true;
}

static status_t read_point(void *context, const tabular_t *table, error_info_t *error)
{
    map_reader_t *self = context;
    const size_t *column = table->layout.column;
    const char *position = tabular_get_cell(table, column[POSITION]);
    const char *distance = tabular_get_cell(table, column[DISTANCE]);
    const char *contig = tabular_get_cell(table, column[CONTIG]);
    if (self->points.count == 0) {
        if (strpbrk(position, "0123456789") == nullptr &&
            strpbrk(distance, "0123456789") == nullptr)
            return STATUS_OK; /* a title, or a row of units */
        if (table->name_count == 0 && fields_are_title(table->cell, table->cell_count))
            return STATUS_OK;
        read_units(self, table);
    }
    map_point_t point;
    if (!parse_position(self, position, &point.position))
        return field_reject_position(position, "position", error);
    if (!field_parse_number(distance, &point.distance))
        return set_error(error, ERR_INPUT, "the distance is '%.40s', not a number", distance);
    if (*contig == '\0' && column[CONTIG] != NO_COLUMN)
        return set_error(error, ERR_INPUT, "the row has no contig");
    point.position = max_size(point.position, 1);
    TRY(builder_add_contig(self->builder, contig, &point.contig, error));
    return map_points_add(&self->points, point, error);
}

status_t read_map(builder_t *builder, lines_t *lines, error_info_t *error)
{
    preview_t preview;
    TRY(preview_read(&preview, lines, error));
    tabular_layout_t layout;
    find_layout(&layout, &preview);
    map_reader_t reader = {builder, .position_bp = 1};
    status_t status = tabular_read_rows(lines, &layout, read_point, &reader, error);
    if (status == STATUS_OK)
        status = map_points_sort(&reader.points, builder, error);
    if (status == STATUS_OK)
        status = map_points_store(&reader.points, reader.unit, builder, error);
    free(reader.points.point);
    return status;
}
