/* Users' text, made safe for a message or a table. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* Like vsnprintf, but the result is always valid UTF-8 on one line: control characters, stray
 * bytes and a character cut by truncation become '?'. */
void text_format(char *out, size_t size, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));

/* Applies the same replacement in place. */
void text_sanitise(char *text);

/* Whether a spreadsheet might run a cell that holds this; an apostrophe before it keeps it text. */
bool text_looks_like_formula(const char *text);

/* The Levenshtein distance between two names, ignoring letter case and punctuation. */
size_t text_compute_name_distance(const char *typed, const char *name, size_t name_length);
