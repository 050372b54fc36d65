#include "formats/fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "dataset/spans.h"

static constexpr int MAX_NUMBER_BYTES = 64;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static bool is_delimiter(char c)
{
    return c == ',' || c == ';' || c == '|';
}

static bool starts_with_word(const char *line, const char *word)
{
    size_t length = strlen(word);
    return line[0] == word[0] && strncmp(line, word, length) == 0 &&
           (unsigned char)line[length] <= ' ';
}

/* Spaces before a delimiter are padding, as are those within a first cell that has no digit. */
static char detect_separator(const char *line)
{
    const char *quote = *line == '"' ? strchr(line + 1, '"') : nullptr;
    line = quote != nullptr ? quote + 1 : line;
    const char *first = quote != nullptr ? line : line + strcspn(line, ",;\t0123456789");
    if (!is_delimiter(*first)) {
        first = line + strcspn(line, ",;\t ");
        if (*first == '\0') /* '|' also occurs within NCBI's sequence names */
            first = strchrnul(line, '|');
        first += strspn(first, " ");
    }
    return is_delimiter(*first) ? *first : ' ';
}

bool fields_init(fields_t *self, char *line, size_t length, char separator)
{
    if (separator != '\0' && memchr(line, separator, length) == nullptr)
        separator = '\0';
    while (length > 0 && (is_delimiter(line[length - 1]) || is_blank(line[length - 1])))
        line[--length] = '\0';
    char *first = line + strspn(line, " \t\r");
    *self = separator == '\t' ? (fields_t){line, separator}
                              : (fields_t){first, separator ? separator : detect_separator(first)};
    return first[*first == '"' ? strspn(first, "\",;\t") : 0] != '\0' &&
           first[*first == '"'] != '#' && strncmp(first, "```", 3) != 0 &&
           !starts_with_word(first, "track") && !starts_with_word(first, "browser");
}

status_t fields_next_row(fields_t *self, lines_t *lines, error_info_t *error)
{
    char *line;
    do
        TRY(lines_next(lines, &line, error));
    while (line != nullptr && !fields_init(self, line, lines->length, '\0'));
    if (line == nullptr)
        self->rest = nullptr;
    return STATUS_OK;
}

/* Unescapes and terminates the text that starts after an opening quote. Returns the position after
 * the closing quote. */
static char *unquote(char *text)
{
    char *from = text, *to = text;
    while (*from != '\0') {
        bool is_quote = *from == '"';
        from += is_quote;
        if (is_quote && *from != '"')
            break;
        *to++ = *from++;
    }
    while (to > text && is_blank(to[-1]))
        to--;
    *to = '\0';
    return from;
}

char *fields_next(fields_t *self)
{
    char *start = self->rest;
    if (start == nullptr)
        return nullptr;
    while (is_blank(*start) && (*start != '\t' || self->separator != '\t'))
        start++;
    char *end = start;
    if (*start == '"' && strchr(start + 1, '"') != nullptr) {
        end = unquote(++start);
        start += strspn(start, " ");
    }
    if (self->separator != ' ')
        end = strchrnul(end, self->separator);
    while (self->separator == ' ' && (unsigned char)*end > ' ')
        end++;
    self->rest = *end == '\0' ? nullptr : end + 1;
    while (end > start && is_blank(end[-1]))
        end--;
    *end = '\0';
    return start;
}

size_t fields_split(fields_t *self, char **field, size_t max_count)
{
    size_t count = 0;
    for (; count < max_count && self->rest != nullptr; count++)
        field[count] = fields_next(self);
    return count;
}

bool preview_split_row(preview_row_t *self, const preview_row_t *source, char separator)
{
    size_t length = min_size(source->length, PREVIEW_ROW_BYTES - 1);
    self->line = source->line;
    self->length = source->length;
    self->line_number = source->line_number;
    self->count = 0;
    memcpy(self->storage, self->line, length);
    self->storage[length] = '\0';
    fields_t fields;
    if (!fields_init(&fields, self->storage, length, separator))
        return false;
    self->separator = fields.separator;
    self->count = fields_split(&fields, self->field, PREVIEW_FIELDS);
    self->is_truncated = length < self->length || fields.rest != nullptr;
    if (length < self->length && fields.rest == nullptr && self->count > 1)
        self->count--; /* the last field may be partial */
    return true;
}

void preview_init(preview_t *self, const char *text)
{
    self->text = text + strspn(text, " \t\r\n");
    self->row_count = self->comment.count = 0;
    char newline = lines_detect_newline(text);
    for (size_t number = 1; *text != '\0' && self->row_count < PREVIEW_ROWS; number++) {
        const char *end = strchrnul(text, newline);
        preview_row_t *row = &self->row[self->row_count];
        size_t hash_count = self->row_count == 0 ? strspn(text, "#") : 0;
        row = hash_count > 0 ? &self->comment : row;
        row->line = text + hash_count;
        row->length = end - row->line;
        row->line_number = number;
        if (preview_split_row(row, row, '\0') && hash_count == 0)
            self->row_count++;
        text = end + (*end != '\0');
    }
}

status_t preview_read(preview_t *self, lines_t *lines, error_info_t *error)
{
    const char *text;
    TRY(lines_peek(lines, &text, error));
    preview_init(self, text);
    return STATUS_OK;
}

bool fields_are_title(char *const *field, size_t count)
{
    double number;
    return count < 3 ||
           !(field_parse_number(field[1], &number) || field_parse_number(field[2], &number));
}

bool field_parse_number(const char *field, double *value)
{
    char *end = nullptr, copy[MAX_NUMBER_BYTES];
    *value = strtod(field, &end);
    if (*end == ',' && end != field && memccpy(copy, field, '\0', sizeof copy) != nullptr) {
        copy[end - field] = '.';
        *value = strtod(copy, &end);
    }
    return end != field && *end == '\0' && isfinite(*value);
}

/* Continues `value` through groups of three digits, as in 1,234,567 or 1 234 567. A single '.' is
 * a decimal point. */
static bool parse_digit_groups(const char *text, uint64_t *value)
{
    static const char *const separators[] = {",", ".", "'", "_", " ", "\u00a0", "\u202f"};
    for (size_t k = 0; k < COUNT_OF(separators); k++) {
        size_t width = strlen(separators[k]), group_count = 0;
        const char *group = text;
        uint64_t total = *value;
        for (; strncmp(group, separators[k], width) == 0 && total <= POSITION_MAX &&
               strspn(group + width, "0123456789") == 3;
             group += width + 3, group_count++)
            total = 1000 * total + strtoul(group + width, nullptr, 10);
        if (*group == '\0' && group_count > (*text == '.')) {
            *value = total;
            return true;
        }
    }
    return false;
}

bool field_has_ambiguous_point(const char *field)
{
    size_t length = strspn(field, "0123456789");
    return length >= 1 && length <= 3 && *field != '0' && field[length] == '.' &&
           strspn(field + length + 1, "0123456789") == 3 && field[length + 4] == '\0';
}

status_t field_reject_position(const char *field, const char *name, error_info_t *error)
{
    if (field_has_ambiguous_point(field))
        return set_error(error, ERR_INPUT,
                         "the %s is '%s', whose point may mark decimals or thousands; write "
                         "positions as plain integers",
                         name, field);
    return set_error(error, ERR_INPUT, "the %s is '%.40s', not an integer from 0 to %u", name,
                     field, POSITION_MAX);
}

bool field_parse_position(const char *field, uint32_t *value)
{
    uint64_t integer = 0; /* fast path for plain digits: strtod would double a VCF's parse time */
    const char *digit = field;
    for (; *digit >= '0' && *digit <= '9' && integer <= POSITION_MAX; digit++)
        integer = 10 * integer + (*digit - '0');
    if (digit == field || *digit != '\0') {
        bool may_be_grouped = digit > field && digit - field <= 3 && *field != '0';
        double number;
        if (!may_be_grouped || !parse_digit_groups(digit, &integer)) {
            if (!field_parse_number(field, &number) || number != floor(number) || number < 0 ||
                field_has_ambiguous_point(field))
                return false;
            integer = fmin(number, POSITION_MAX + 1.0);
        }
    }
    if (integer <= POSITION_MAX)
        *value = integer;
    return integer <= POSITION_MAX;
}
