/* Splits rows separated by white space, commas, semicolons or '|', with optional CSV quoting. */
#pragma once

#include "formats/lines.h"

/* A cursor over a row, which it modifies in place. */
typedef struct {
    char *rest;     /* the unread fields; nullptr if there are none */
    char separator; /* ' ' stands for any run of spaces and tabs */
} fields_t;

/* Starts a row. `separator` is used if the line contains it. Otherwise, or if it is 0, the first
 * separator in the line is used, so that the comma of "chr1 1,000" is not one. Returns false for a
 * comment, a row of empty cells, a Markdown fence, and UCSC's `track` and `browser` lines. */
bool fields_init(fields_t *self, char *line, size_t length, char separator);

/* Starts the next row for which fields_init() is true. After the last, `rest` is nullptr. */
status_t fields_next_row(fields_t *self, lines_t *lines, error_info_t *error);

/* Returns the next field, unquoted and trimmed; nullptr after the last. */
char *fields_next(fields_t *self);

/* Reads up to `max_count` fields, and returns their count. */
size_t fields_split(fields_t *self, char **field, size_t max_count);

/* Whether the whole field is a finite number. A decimal comma is accepted. */
bool field_parse_number(const char *field, double *value);

/* Whether the field is an integer from 0 to POSITION_MAX: 100000, 1e+05, 100000.0 or 100,000. */
bool field_parse_position(const char *field, uint32_t *value);

/* Whether the field is like "25.000", whose point may mark decimals or thousands. Such a field is
 * not a position. */
bool field_has_ambiguous_point(const char *field);

/* Fails with the reason that `field` is not a position. `name` is its role, such as "start". */
status_t field_reject_position(const char *field, const char *name, error_info_t *error);

static constexpr int PREVIEW_ROWS = 24;
static constexpr int PREVIEW_FIELDS = 64;
static constexpr int PREVIEW_ROW_BYTES = 2048;

typedef struct {
    const char *line; /* in the previewed text; not NUL-terminated */
    size_t length;
    size_t line_number; /* from 1 */
    bool is_truncated;  /* the line has more than `field` contains */
    char separator;
    size_t count;
    char *field[PREVIEW_FIELDS];
    char storage[PREVIEW_ROW_BYTES];
} preview_row_t;

/* The first rows of a file, from which its format is detected. */
typedef struct {
    const char *text; /* from its first character that is not white space */
    size_t row_count;
    preview_row_t row[PREVIEW_ROWS];
    preview_row_t comment; /* the last comment before row[0], without '#'; `count` is 0 if none */
} preview_t;

void preview_init(preview_t *self, const char *text);

/* Previews a file of which no line has been read. */
status_t preview_read(preview_t *self, lines_t *lines, error_info_t *error);

/* Splits `source`'s line into `self`, with `separator` as in fields_init(). */
bool preview_split_row(preview_row_t *self, const preview_row_t *source, char separator);

/* Whether a row above a table of contigs and coordinates is a title or a header: it has no number
 * in its second or third field. */
bool fields_are_title(char *const *field, size_t count);
