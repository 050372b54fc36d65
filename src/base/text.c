#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "base/memory.h"

static constexpr int MAX_NAME_LENGTH = 64; /* compared characters */

static locale_t utf8;

/* Once, with a first conversion: glibc loads its converter lazily, under locks of its own that
 * ThreadSanitizer cannot see. */
static void load_utf8(void)
{
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    mbrlen("a", 1, &(mbstate_t){});
    uselocale(previous);
}

void text_sanitise(char *text)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    locale_t previous = uselocale(utf8);
    for (size_t left = strlen(text); left > 0;) {
        wchar_t code = 0;
        size_t length = mbrtowc(&code, text, left, &(mbstate_t){});
        if (length > left || code < ' ' || code == 0x7f || code > 0x10ffff) {
            *text = '?';
            length = 1;
        }
        text += length;
        left -= length;
    }
    uselocale(previous);
}

void text_format(char *out, size_t size, const char *format, va_list args)
{
    vsnprintf(out, size, format, args);
    text_sanitise(out);
}

bool text_looks_like_formula(const char *text)
{
    return strspn(text + strspn(text, " "), "=+-@\"") > 0;
}

/* Letters and digits only, in lower case, so that camelCase and kebab-case compare equal. */
static size_t normalize_name(const char *name, size_t length, char out[MAX_NAME_LENGTH])
{
    size_t count = 0;
    for (size_t i = 0; i < length && count < MAX_NAME_LENGTH; i++)
        if (isalnum((unsigned char)name[i]))
            out[count++] = (char)tolower((unsigned char)name[i]);
    return count;
}

size_t text_compute_name_distance(const char *typed, const char *name, size_t name_length)
{
    char a[MAX_NAME_LENGTH], b[MAX_NAME_LENGTH];
    size_t a_count = normalize_name(typed, strlen(typed), a),
           b_count = normalize_name(name, name_length, b);
    size_t row[MAX_NAME_LENGTH + 1];
    for (size_t j = 0; j <= b_count; j++)
        row[j] = j;
    for (size_t i = 0; i < a_count; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_count; j++) {
            size_t substitution = diagonal + (a[i] != b[j]);
            diagonal = row[j + 1];
            row[j + 1] = min_size(substitution, min_size(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_count];
}
