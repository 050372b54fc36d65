/* Files that a command writes. Each is written to a temporary file and then renamed, so that a
 * failure or a signal leaves whatever was there before, and nothing else. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "command.h"
#include "export/export.h"

typedef struct {
    FILE *stream;
    char path[PATH_MAX];      /* with links resolved; "" for standard output */
    char temporary[PATH_MAX]; /* "" if the stream is the thing itself, such as a pipe */
} output_t;

/* Call before the work, so that a bad path costs nothing. nullptr or "-" is standard output.
 * Refuses to replace any of `inputs` (an array of paths, or nullptr), a file named like genotypes,
 * or another open output. `self` must stay where it is until output_close(), which is safe whatever
 * the result. */
status_t output_open(output_t *self, const char *path, const json_t *inputs, error_info_t *error);

/* The same, for code that takes a path and not a stream: it writes to self->temporary. */
status_t output_open_file(output_t *self, const char *path, const json_t *inputs,
                          error_info_t *error);

/* A file that is never kept, at self->temporary: beside `near` if that is a file, else in TMPDIR.
 */
status_t output_open_scratch(output_t *self, const output_t *near, error_info_t *error);

/* Keeps the file if `status`, that of the work, is STATUS_OK. Returns that, or its own failure.
 * Safe on a zeroed output. */
status_t output_close(output_t *self, status_t status, error_info_t *error);

/* For a process that is about to exit abruptly. Async-signal-safe. */
void output_remove_temporaries(void);

/* The format that --format names, or else the one that the extension of --output suggests. */
status_t output_format(const export_format_t **format, const arguments_t *arguments,
                       error_info_t *error);
