#include "store/search.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/unicode.h"

static char *fold_argument(sqlite3_value *value)
{
    const char *text = (const char *)sqlite3_value_text(value);
    return text == nullptr ? nullptr : unicode_fold(text);
}

/* A number must match whole, so that "run 1" does not find every job on the file "herd 2021". */
static bool has_word_in_details(const char *details, const char *word)
{
    size_t length = strlen(word);
    if (strspn(word, "0123456789") < length)
        return strstr(details, word) != nullptr;
    for (const char *at = details; (at = strstr(at, word)) != nullptr; at++)
        if ((at == details || !isdigit((unsigned char)at[-1])) &&
            !isdigit((unsigned char)at[length]))
            return true;
    return false;
}

static void contains_words(sqlite3_context *context, int, sqlite3_value **arguments)
{
    char *name = fold_argument(arguments[0]), *details = fold_argument(arguments[1]);
    char *query = fold_argument(arguments[2]);
    bool matches = name != nullptr && details != nullptr && query != nullptr;
    for (char *remainder = query; matches && remainder != nullptr;) {
        const char *word = strsep(&remainder, " \t");
        matches = strstr(name, word) != nullptr || has_word_in_details(details, word);
    }
    sqlite3_result_int(context, matches);
    free(name);
    free(details);
    free(query);
}

int search_register(sqlite3 *handle)
{
    return sqlite3_create_function(handle, "contains_words", 3, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                   nullptr, contains_words, nullptr, nullptr);
}
