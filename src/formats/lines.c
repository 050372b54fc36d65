#include "formats/lines.h"

#include <stdlib.h>
#include <string.h>

#include <htslib/hts.h>

#include "base/memory.h"

static constexpr int CHUNK_BYTES = 1 << 16;
static constexpr int PEEK_LINES = 64;
static constexpr int PEEK_BYTES = 4 << 20;

status_t lines_check_end(BGZF *file, error_info_t *error)
{
    bool blocked = bgzf_compression(file) == bgzf;
    if (file->errcode != 0 || (blocked && bgzf_check_EOF(file) == 0))
        return set_error(error, ERR_INPUT,
                         "the compressed data are cut short or damaged; "
                         "copy the file again");
    return STATUS_OK;
}

status_t lines_check_size(uint64_t bytes, uint64_t max_bytes, error_info_t *error)
{
    if (max_bytes > 0 && bytes > max_bytes)
        return set_error(error, ERR_LIMIT, "the decompressed size exceeds the limit of %llu bytes",
                         (unsigned long long)max_bytes);
    return STATUS_OK;
}

static status_t append_chunk(lines_t *self, error_info_t *error)
{
    if (!array_reserve(&self->buffer, &self->capacity, self->filled + CHUNK_BYTES + 1))
        return set_memory_error(error);
    ssize_t count = bgzf_read(self->file, self->buffer + self->filled, CHUNK_BYTES);
    self->ended = count <= 0;
    count = count < 0 ? 0 : count;
    self->filled += count;
    self->bytes_read += count;
    self->buffer[self->filled] = '\0';
    return self->ended ? lines_check_end(self->file, error)
                       : lines_check_size(self->bytes_read, self->max_bytes, error);
}

/* Drops the lines already returned, and appends a chunk of text. */
static status_t refill(lines_t *self, error_info_t *error)
{
    self->filled -= self->next;
    self->checked -= self->next;
    if (self->next > 0)
        memmove(self->buffer, self->buffer + self->next, self->filled);
    self->next = 0;
    if (self->filled > LINE_MAX_BYTES)
        return set_error(error, ERR_LIMIT, "a line is longer than %d MB", LINE_MAX_BYTES >> 20);
    TRY(append_chunk(self, error));
    if (memchr(self->buffer + self->checked, '\0', self->filled - self->checked) != nullptr)
        return set_error(error, ERR_INPUT,
                         "this is binary data or UTF-16, not plain text; "
                         "if it is text, save it as UTF-8");
    self->checked = self->filled;
    return STATUS_OK;
}

status_t lines_peek_bytes(lines_t *self, const char **bytes, size_t *size, error_info_t *error)
{
    TRY(append_chunk(self, error));
    *bytes = self->buffer;
    *size = self->filled;
    return STATUS_OK;
}

status_t lines_take_bytes(lines_t *self, uint8_t **bytes, uint64_t *size, error_info_t *error)
{
    while (!self->ended)
        TRY(append_chunk(self, error));
    *bytes = (uint8_t *)self->buffer;
    *size = self->filled;
    self->buffer = nullptr;
    return STATUS_OK;
}

char lines_detect_newline(const char *text)
{
    return strchr(text, '\n') == nullptr && strchr(text, '\r') != nullptr ? '\r' : '\n';
}

status_t lines_peek(lines_t *self, const char **text, error_info_t *error)
{
    for (size_t line_count = 0, scanned = 0; self->newline == '\0' && !self->ended &&
                                             line_count < PEEK_LINES &&
                                             self->filled < PEEK_BYTES;) {
        TRY(refill(self, error));
        for (; scanned < self->filled && line_count < PEEK_LINES; scanned++)
            line_count += self->buffer[scanned] == '\n';
    }
    if (strncmp(self->buffer, "\xef\xbb\xbf", 3) == 0)
        self->next = 3;
    *text = self->buffer + self->next;
    self->newline = lines_detect_newline(*text);
    return STATUS_OK;
}

/* Brings a whole line into the buffer, and gives its length. */
static status_t find_line(lines_t *self, size_t *length, error_info_t *error)
{
    for (size_t searched = 0;;) {
        char *start = self->buffer + self->next;
        size_t available = self->filled - self->next;
        char *end = memchr(start + searched, self->newline, available - searched);
        if (end != nullptr || self->ended) {
            *length = end != nullptr ? (size_t)(end - start) : available;
            return STATUS_OK;
        }
        searched = available;
        TRY(refill(self, error));
    }
}

status_t lines_look_ahead(lines_t *self, const char **text, error_info_t *error)
{
    size_t length;
    TRY(find_line(self, &length, error));
    while (!self->ended && self->filled - self->next < length + CHUNK_BYTES)
        TRY(refill(self, error));
    *text = self->buffer + self->next;
    return STATUS_OK;
}

status_t lines_next(lines_t *self, char **line, error_info_t *error)
{
    self->number = 0;
    for (size_t length = 0; length == 0;) {
        *line = nullptr;
        TRY(find_line(self, &length, error));
        if (self->next == self->filled)
            return STATUS_OK;
        char *start = *line = self->buffer + self->next;
        self->next = min_size(self->next + length + 1, self->filled);
        self->count++;
        while (length > 0 && (unsigned char)start[length - 1] <= ' ')
            length--;
        start[length] = '\0';
        self->length = length;
    }
    self->number = self->count;
    return STATUS_OK;
}

void lines_free(lines_t *self)
{
    free(self->buffer);
    self->buffer = nullptr;
}
