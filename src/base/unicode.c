#include "base/unicode.h"

#include <string.h>
#include <utf8proc.h>

typedef struct {
    size_t byte_count;
    utf8proc_category_t category;
} character_t;

static character_t decode_character(const char *text)
{
    utf8proc_int32_t code_point = 0;
    utf8proc_ssize_t byte_count = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &code_point);
    return byte_count > 0 ? (character_t){(size_t)byte_count, utf8proc_category(code_point)}
                          : (character_t){1, UTF8PROC_CATEGORY_CC};
}

char *unicode_fold(const char *text)
{
    utf8proc_uint8_t *folded = nullptr;
    /* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): the enum is a set of flags */
    utf8proc_map((const utf8proc_uint8_t *)text, 0, &folded,
                 UTF8PROC_NULLTERM | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                     UTF8PROC_STRIPMARK | UTF8PROC_IGNORE | UTF8PROC_LUMP);
    /* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
    return (char *)folded;
}

size_t unicode_trim(char *text)
{
    size_t length = 0, count = 0, trimmed_length = 0, trimmed_count = 0;
    for (const char *next = text; *next != '\0';) {
        character_t character = decode_character(next);
        bool is_blank = character.category >= UTF8PROC_CATEGORY_ZS &&
                        character.category <= UTF8PROC_CATEGORY_CF;
        if (!is_blank || length > 0) {
            memmove(text + length, next, character.byte_count);
            length += character.byte_count;
            count++;
        }
        if (!is_blank) {
            trimmed_length = length;
            trimmed_count = count;
        }
        next += character.byte_count;
    }
    text[trimmed_length] = '\0';
    return trimmed_count;
}

void unicode_slugify(char *text)
{
    size_t length = 0;
    bool needs_separator = false;
    for (const char *next = text; *next != '\0';) {
        character_t character = decode_character(next);
        bool is_alphanumeric = character.category >= UTF8PROC_CATEGORY_LU &&
                               character.category <= UTF8PROC_CATEGORY_NO;
        if (is_alphanumeric) {
            if (needs_separator)
                text[length++] = '-';
            memmove(text + length, next, character.byte_count);
            length += character.byte_count;
        }
        needs_separator = !is_alphanumeric && length > 0;
        next += character.byte_count;
    }
    text[length] = '\0';
}
