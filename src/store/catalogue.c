#include "store/catalogue.h"

status_t catalogue_list(store_t *store, const catalogue_t *catalogue, const user_t *viewer,
                        const catalogue_filter_t *filter, json_t **page, error_info_t *error)
{
    const sql_value_t values[] = {SQL_INTEGER(viewer->admin), SQL_TEXT(viewer->name),
                                  SQL_TEXT(filter->owner),    SQL_TEXT(filter->kind),
                                  SQL_TEXT(filter->state),    SQL_TEXT(filter->text),
                                  SQL_INTEGER(filter->limit), SQL_INTEGER(filter->offset)};
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    json_t *items = sql_get_rows(&t, catalogue->page, values, COUNT_OF(values));
    json_int_t total = sql_get_integer(&t, catalogue->count, values, COUNT_OF(values) - 2);
    json_int_t next = (json_int_t)filter->offset + (json_int_t)filter->limit;
    return transaction_end_with_result(&t,
                                       json_pack("{so sI so}", "items", items, "total", total,
                                                 "next",
                                                 next < total ? json_integer(next) : json_null()),
                                       page);
}

status_t catalogue_get(store_t *store, const catalogue_t *catalogue, const user_t *viewer,
                       const char *id, json_t **item, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    json_t *row =
        sql_get_row(&t, catalogue->one,
                    SQL_VALUES(SQL_INTEGER(viewer->admin), SQL_TEXT(viewer->name), SQL_TEXT(id)));
    TRY(transaction_end_with_result(&t, row, item));
    if (*item == nullptr)
        return set_error(
            error, ERR_INPUT,
            "no %s \"%.80s\" is available to you: it was deleted, or its owner has not shared it",
            catalogue->noun, id);
    return STATUS_OK;
}

status_t catalogue_is_visible(store_t *store, const catalogue_t *catalogue, const user_t *viewer,
                              const char *id, bool *visible, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    *visible = sql_get_integer(
        &t, catalogue->exists,
        SQL_VALUES(SQL_INTEGER(viewer->admin), SQL_TEXT(viewer->name), SQL_TEXT(id)));
    return transaction_end(&t);
}

status_t catalogue_update(store_t *store, const catalogue_t *catalogue, const char *id,
                          const json_t *changes, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_DURABLE, error);
    sql_run(&t, catalogue->change,
            SQL_VALUES(SQL_TEXT(id), SQL_JSON(json_object_get(changes, "name")),
                       SQL_JSON(json_object_get(changes, "shared"))));
    return transaction_end(&t);
}
