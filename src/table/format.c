#include "table/format.h"

#include "base/text.h"

word_t *words_from_names(arena_t *arena, const char *const *name, size_t count, size_t *max_length)
{
    size_t bytes = WORD_BLOCK;
    for (size_t i = 0; i < count; i++)
        bytes += strlen(name[i]) + 2;
    word_t *word = arena_array(arena, word_t, count);
    char *text = arena_array(arena, char, bytes);
    if (arena->failed)
        return nullptr;
    for (size_t i = 0; i < count; i++) {
        bool needs_escape = text_looks_like_formula(name[i]);
        word[i] = (word_t){text, (size_t)sprintf(text, "%s%s", needs_escape ? "'" : "", name[i])};
        text += word[i].length + 1;
        *max_length = max_size(*max_length, word[i].length);
    }
    return word;
}

void numerals_make(numerals_t *self, uint16_t code)
{
    struct numeral *numeral = &self->of[code];
    double value = code == 0 ? 0 : exp(code_ln(code));
    int length = value < 1000 ? snprintf(numeral->text, sizeof numeral->text, "%.4g", value)
                              : snprintf(numeral->text, sizeof numeral->text, "%ld", lround(value));
    numeral->length = (uint8_t)length;
}
