/* A text file, plain or compressed, a line at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <htslib/bgzf.h>

#include "base/status.h"

static constexpr int LINE_MAX_BYTES = 256 << 20;

/* Set `file`, `max_bytes` (0 for no limit) and `threads`, and zero the rest. */
typedef struct {
    BGZF *file;
    uint64_t max_bytes;
    size_t threads;                        /* that its reader may use */
    const struct excerpt_request *excerpt; /* for the VCF reader; may be nullptr */
    size_t number; /* of the line last given, from 1; 0 before the first and after the last */
    size_t length; /* of that line */

    char *buffer;
    size_t capacity, next, filled, count;
    size_t checked; /* bytes of the buffer known to have no NUL */
    uint64_t bytes_read;
    char newline;
    bool ended;
} lines_t;

/* Call first, if at all. Returns the first bytes, which need not be text. */
status_t lines_peek_bytes(lines_t *self, const char **bytes, size_t *size, error_info_t *error);

/* Reads the whole of a binary file, in place of any line. The caller frees `bytes`. */
status_t lines_take_bytes(lines_t *self, uint8_t **bytes, uint64_t *size, error_info_t *error);

/* Call, once or more, before the first line. Returns the start of the text, NUL-terminated and
 * without a byte-order mark. It has enough lines for a preview, unless they are megabytes long. */
status_t lines_peek(lines_t *self, const char **text, error_info_t *error);

/* Returns the unread text: the whole of the next line, and 64 kB more unless the
 * file ends. It invalidates the last line. */
status_t lines_look_ahead(lines_t *self, const char **text, error_info_t *error);

/* The next line that is not blank, without the white space at its end; nullptr after the last. It
 * may be changed, and lasts until the next call. */
status_t lines_next(lines_t *self, char **line, error_info_t *error);

/* '\r' for text that has only those, as Excel for Mac writes; otherwise '\n'. */
char lines_detect_newline(const char *text);

/* Leaves the file open. */
void lines_free(lines_t *self);

/* Refuses a compressed stream that ended early or in an error. */
status_t lines_check_end(BGZF *file, error_info_t *error);

/* Refuses a count of decompressed bytes that is past the limit. */
status_t lines_check_size(uint64_t bytes, uint64_t max_bytes, error_info_t *error);
