/* Building, reading and writing JSON documents. Nothing here drops a value silently. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/status.h"

static constexpr int DOCUMENT_DIGITS = 12; /* significant digits of a number that is written */

/* New references. A value that is not finite becomes null. */
json_t *document_from_number(double value);
json_t *document_from_numbers(const double *value, size_t count);

/* A string from a user's file, with what is not valid text replaced. */
json_t *document_from_text(const char *text);

/* Sets object[key] and takes the reference to `value`, which is nullptr if building it failed. */
status_t document_set(json_t *object, const char *key, json_t *value, error_info_t *error);

/* Appends `value`, taking its reference. On failure releases the array, and sets it to nullptr. */
void document_append(json_t **array, json_t *value);

/* A member of an object: 0 or "" if either is absent, or of another type. */
double document_get_number(const json_t *object, const char *key);
const char *document_get_text(const json_t *object, const char *key);

/* False unless `array` contains exactly `count` numbers. */
[[nodiscard]] bool document_read_numbers(const json_t *array, double *value, size_t count);

/* A failure as one process tells it to another, and back. What names no status reads as
 * ERR_INTERNAL. */
json_t *document_from_error(status_t status, const error_info_t *error);
status_t document_read_error(const json_t *problem, error_info_t *error);

/* Reads a file that the user named; "-" is standard input. `document` is a new reference. */
status_t document_load(json_t **document, const char *path, error_info_t *error);

/* The two steps of document_load(); the caller closes the stream. */
status_t document_open_input(FILE **in, const char *path, error_info_t *error);
status_t document_read(json_t **document, FILE *in, const char *path, error_info_t *error);

/* Indented, but with each array of plain values on one line. Errors are left in ferror(out). */
void document_write(const json_t *document, FILE *out);
