/* Unicode operations on UTF-8 names, through utf8proc. */
#pragma once

#include <stddef.h>

/* A malloc'd search key: case-folded, compatibility-decomposed and without accents. nullptr if
 * `text` is invalid UTF-8 or allocation fails. */
char *unicode_fold(const char *text);

/* Removes leading and trailing separators, control and format characters, in place. Returns the
 * number of code points that remain. `text` must be valid UTF-8. */
size_t unicode_trim(char *text);

/* Replaces each run of characters other than letters, marks and digits with one '-', in place,
 * and removes such runs at both ends. `text` must be valid UTF-8. */
void unicode_slugify(char *text);
