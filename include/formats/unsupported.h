/* Recognizes files that are often given by mistake, and says how to make a usable one. */
#pragma once

#include "formats/fields.h"

/* Both return ERR_INPUT for a recognized file, and STATUS_OK for any other. `bytes` is the start of
 * the file, after any gzip decompression. */
status_t reject_unsupported_binary(const char *bytes, size_t size, error_info_t *error);
status_t reject_unsupported_text(const preview_t *preview, error_info_t *error);

/* Messages that readers also give, once they have seen more of a file. */
extern const char READS_MESSAGE[], SEQUENCE_ALIGNMENT_MESSAGE[];
