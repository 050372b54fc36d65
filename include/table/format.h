/* The forms of text that a view can take, and what they share. */
#pragma once

#include <htslib/kstring.h>

#include "table/view.h"

static constexpr int FORMAT_BATCH_BYTES = 1 << 16;

typedef struct {
    const char *name, *media_type, *extension;

    /* Makes any refusal, takes `state` from the view's arena, and starts the text. */
    status_t (*open)(void **state, view_t *view, kstring_t *text, error_info_t *error);

    /* Appends about FORMAT_BATCH_BYTES, or nothing at the end. */
    status_t (*next)(void *state, kstring_t *text, error_info_t *error);
} table_format_t;

extern const table_format_t format_tsv, format_json;
extern const table_format_t format_summary, format_bedgraph, format_bedgraph_young;

/* A word is copied in whole blocks, so both it and its destination need a block to spare. */
static constexpr int WORD_BLOCK = 16;

typedef struct {
    const char *text;
    size_t length;
} word_t;

static inline char *word_put(char *out, word_t word)
{
    size_t done = 0;
    do
        memcpy(out + done, word.text + done, WORD_BLOCK);
    while ((done += WORD_BLOCK) < word.length);
    return out + word.length;
}

/* Users' names as cells that no spreadsheet takes for a formula; [count], or nullptr. `max_length`
 * is raised to the greatest length. */
word_t *words_from_names(arena_t *arena, const char *const *name, size_t count, size_t *max_length);

/* The text of each code, to four significant digits or the nearest whole number. Each is made when
 * first needed: a table of any size holds only some thousands. Zero-initialise. */
typedef struct {
    struct numeral {
        char text[WORD_BLOCK - 1];
        uint8_t length;
    } of[CODES];
} numerals_t;

void numerals_make(numerals_t *self, uint16_t code);

/* Writes WORD_BLOCK bytes, and returns the end of the number. */
static inline char *numerals_put(numerals_t *self, char *out, uint16_t code)
{
    if (self->of[code].length == 0)
        numerals_make(self, code);
    memcpy(out, &self->of[code], WORD_BLOCK);
    return out + self->of[code].length;
}
