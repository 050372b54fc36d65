/* What datasets and jobs have in common: an owner, who may share them; and lists. */
#pragma once

#include "store/users.h"

/* The statements for one table. Fill it with CATALOGUE(). */
typedef struct {
    const char *noun;
    const char *page, *count, *one, *exists, *change, *remove;
    const char *subdirectory; /* of the file that `remove` returns the name of */
    struct {
        const char *table, *column, *find_rowid; /* the last is a statement, given the id as ?1 */
    } document;                                  /* the item's one value of unbounded size */
} catalogue_t;

#define CATALOGUE_COLUMNS "SELECT id, name, owner, shared AS 'shared:bool', created_at, kind, "
#define CATALOGUE_VISIBLE " WHERE (?1 OR shared OR owner = ?2) "
#define CATALOGUE_FILTER(state, search_text)                                                       \
    CATALOGUE_VISIBLE "AND (?3 IS NULL OR owner = ?3) AND (?4 IS NULL OR kind = ?4) "              \
                      "AND (?5 IS NULL OR " state                                                  \
                      " = ?5) AND (?6 IS NULL OR id = ?6 OR contains_words("                       \
                      "name, printf('%s %s %s', kind, owner, " search_text "), ?6))"

/* `details` are columns left out of lists. `search_text` is an SQL expression for the text that is
 * searched in addition to the name, kind and owner. */
#define CATALOGUE(table, columns, details, state, search_text, file)                               \
    .page = CATALOGUE_COLUMNS columns " FROM " table CATALOGUE_FILTER(                             \
        state, search_text) " ORDER BY number DESC LIMIT ?7 OFFSET ?8",                            \
    .count = "SELECT count(*) FROM " table CATALOGUE_FILTER(state, search_text),                   \
    .one = CATALOGUE_COLUMNS columns details " FROM " table CATALOGUE_VISIBLE "AND id = ?3",       \
    .exists = "SELECT 1 FROM " table CATALOGUE_VISIBLE "AND id = ?3",                              \
    .change = "UPDATE " table " SET name = ifnull(?2, name), shared = ifnull(?3, shared) "         \
              "WHERE id = ?1",                                                                     \
    .remove = "DELETE FROM " table " WHERE id = ?1 RETURNING name, " file " AS file"

/* A nullptr string matches anything. */
typedef struct {
    const char *owner, *kind, *state, *text;
    size_t limit, offset;
} catalogue_filter_t;

/* {"items", "total", "next"}: what `viewer` may read, newest first. */
status_t catalogue_list(store_t *store, const catalogue_t *catalogue, const user_t *viewer,
                        const catalogue_filter_t *filter, json_t **page, error_info_t *error);

/* ERR_INPUT alike if there is no such item and if `viewer` may not read it. */
status_t catalogue_get(store_t *store, const catalogue_t *catalogue, const user_t *viewer,
                       const char *id, json_t **item, error_info_t *error);

status_t catalogue_is_visible(store_t *store, const catalogue_t *catalogue, const user_t *viewer,
                              const char *id, bool *visible, error_info_t *error);

/* Applies the members "name" and "shared" of `changes`, where present. */
status_t catalogue_update(store_t *store, const catalogue_t *catalogue, const char *id,
                          const json_t *changes, error_info_t *error);
