/* Text search in SQL. */
#pragma once

#include <sqlite3.h>

/* Registers contains_words(name, details, query), which is true if every space-separated word of
 * `query` occurs in `name` or `details`, ignoring case and accents. Returns an SQLite result code.
 */
int search_register(sqlite3 *handle);
