#include "store/results.h"

#include "store/checksums.h"

#define OF_JOB " WHERE job = (SELECT number FROM jobs WHERE id = ?1) "

static const char *const trace_columns[] = {"stage", "step", "elbo"};
static const char *const curve_columns[] = {"generations", "median", "lower", "upper"};

/* Takes what jansson's setters return. */
static void check_json_call(transaction_t *t, int failed)
{
    if (failed != 0 && t->status == STATUS_OK)
        t->status = set_memory_error(t->error);
}

void results_put_trace(transaction_t *t, int64_t job, const json_t *trace)
{
    for (size_t i = 0; i < json_array_size(trace); i++) {
        json_t *row = json_array_get(trace, i), *terms = json_copy(row);
        sql_value_t values[3 + COUNT_OF(trace_columns)] = {SQL_INTEGER(job), SQL_INTEGER(i + 1),
                                                           SQL_JSON(terms)};
        for (size_t c = 0; c < COUNT_OF(trace_columns); c++) {
            values[3 + c] = SQL_JSON(json_object_get(row, trace_columns[c]));
            json_object_del(terms, trace_columns[c]);
        }
        sql_run(t,
                "INSERT INTO trace (job, number, terms, stage, step, elbo) "
                "VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                values, COUNT_OF(values));
        json_decref(terms);
    }
}

static void put_curve(transaction_t *t, int64_t job, const json_t *history)
{
    for (size_t i = 0; i < json_array_size(json_object_get(history, curve_columns[0])); i++) {
        sql_value_t values[2 + COUNT_OF(curve_columns)] = {SQL_INTEGER(job), SQL_INTEGER(i + 1)};
        for (size_t c = 0; c < COUNT_OF(curve_columns); c++)
            values[2 + c] = SQL_JSON(json_array_get(json_object_get(history, curve_columns[c]), i));
        sql_run(t, "INSERT INTO posterior VALUES (?1, ?2, ?3, ?4, ?5, ?6)", values,
                COUNT_OF(values));
    }
}

void results_put(transaction_t *t, int64_t job, const json_t *result)
{
    results_put_trace(t, job, json_object_get(result, "trace"));
    put_curve(t, job, json_object_get(result, "history"));

    /* Empty arrays keep the positions of the members that became rows. */
    json_t *remainder = json_copy((json_t *)result);
    if (json_object_get(json_object_get(result, "history"), curve_columns[0]) != nullptr) {
        json_t *history = json_copy(json_object_get(result, "history"));
        for (size_t c = 0; c < COUNT_OF(curve_columns); c++)
            check_json_call(t, json_object_set_new(history, curve_columns[c], json_array()));
        check_json_call(t, json_object_set_new(remainder, "history", history));
    }
    check_json_call(t, json_object_set_new(remainder, "trace", json_array()));
    sql_run(t, "INSERT INTO results VALUES (?1, ?2)",
            SQL_VALUES(SQL_INTEGER(job), SQL_JSON(remainder)));
    json_decref(remainder);
}

static json_t *get_trace(transaction_t *t, const char *id, size_t skip)
{
    json_t *trace = sql_get_rows(t,
                                 "SELECT stage, step, elbo, terms AS 'terms:json' FROM trace" OF_JOB
                                 "AND number > ?2 ORDER BY number",
                                 SQL_VALUES(SQL_TEXT(id), SQL_INTEGER(skip)));
    for (size_t i = 0; i < json_array_size(trace); i++) {
        json_t *row = json_array_get(trace, i);
        json_t *terms = json_incref(json_object_get(row, "terms"));
        json_object_del(row, "terms");
        check_json_call(t, json_object_update_new(row, terms));
    }
    return trace;
}

static void get_curve(transaction_t *t, const char *id, json_t *history)
{
    json_t *points = sql_get_rows(
        t, "SELECT generations, median, lower, upper FROM posterior" OF_JOB "ORDER BY number",
        SQL_VALUES(SQL_TEXT(id)));
    for (size_t i = 0; i < json_array_size(points); i++)
        for (size_t c = 0; c < COUNT_OF(curve_columns); c++)
            check_json_call(
                t, json_array_append(json_object_get(history, curve_columns[c]),
                                     json_object_get(json_array_get(points, i), curve_columns[c])));
    json_decref(points);
}

static status_t set_damage_error(error_info_t *error)
{
    return set_error(
        error, ERR_IO,
        "the stored result is damaged. Restore it from a backup, or run the job again");
}

json_t *results_read(transaction_t *t, const char *id)
{
    json_t *row = sql_get_row(t, "SELECT document AS 'document:json' FROM results" OF_JOB,
                              SQL_VALUES(SQL_TEXT(id)));
    json_t *document = json_incref(json_object_get(row, "document"));
    json_decref(row);
    if (document == nullptr && t->status == STATUS_OK)
        t->status =
            set_error(t->error, ERR_INPUT, "job %s has no result: it must succeed first", id);
    if (!json_is_object(document) && t->status == STATUS_OK)
        t->status = set_damage_error(t->error);
    check_json_call(t, json_object_set_new(document, "trace", get_trace(t, id, 0)));
    get_curve(t, id, json_object_get(document, "history"));
    if (t->status == STATUS_OK)
        return document;
    json_decref(document);
    return nullptr;
}

status_t results_get(store_t *store, const char *id, json_t **result, error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    json_t *document = results_read(&t, id);
    if (document != nullptr && !checksums_match_result(&t, id, document))
        t.status = set_damage_error(error);
    return transaction_end_with_result(&t, document, result);
}

status_t results_get_trace(store_t *store, const char *id, size_t skip, json_t **trace,
                           error_info_t *error)
{
    transaction_t t = store_begin(store, TRANSACTION_READ, error);
    return transaction_end_with_result(&t, get_trace(&t, id, skip), trace);
}
