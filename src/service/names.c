#include "service/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/unicode.h"

static constexpr size_t MAX_NAME_CHARACTERS = 200;

/* Together with an extension, these stay under the 255 bytes that file systems allow. */
static constexpr int MAX_STEM_BYTES = 120;
static constexpr int MAX_QUALIFIER_BYTES = 80;
static constexpr int STEM_SIZE = MAX_STEM_BYTES + MAX_QUALIFIER_BYTES + 2;

bool names_normalise(item_name_t *name, const char *text)
{
    bool fits = snprintf(name->text, sizeof name->text, "%s", text) < (int)sizeof name->text;
    text_sanitise(name->text);
    size_t character_count = unicode_trim(name->text);
    return fits && character_count > 0 && character_count <= MAX_NAME_CHARACTERS;
}

status_t names_validate(item_name_t *name, const char *text, error_info_t *error)
{
    if (names_normalise(name, text))
        return STATUS_OK;
    return set_field_error(error, ERR_INPUT, "name",
                           "name must have 1 to %zu characters, not counting spaces at its ends",
                           MAX_NAME_CHARACTERS);
}

/* `filename` is the ASCII fallback of `filename*`, which is percent-encoded UTF-8 (RFC 6266). */
status_t names_set_download(request_t *request, const char *qualifier, const char *extension)
{
    char stem[STEM_SIZE], ascii[STEM_SIZE] = "", encoded[3 * STEM_SIZE] = "";
    snprintf(stem, sizeof stem, "%.*s %.*s", MAX_STEM_BYTES, row_get_text(request->item, "name"),
             MAX_QUALIFIER_BYTES, qualifier != nullptr ? qualifier : "");
    text_sanitise(stem);
    unicode_slugify(stem);
    if (stem[0] == '\0')
        snprintf(stem, sizeof stem, "%s", row_get_text(request->item, "kind"));
    char *encoded_end = encoded;
    for (size_t i = 0; stem[i] != '\0'; i++) {
        unsigned char byte = (unsigned char)stem[i];
        ascii[i] = isascii(byte) ? stem[i] : (char)'_';
        encoded_end += sprintf(encoded_end, isascii(byte) ? "%c" : "%%%02X", byte);
    }
    return reply_header(request, "Content-Disposition",
                        "attachment; filename=\"%s%s\"; filename*=UTF-8''%s%s", ascii, extension,
                        encoded, extension);
}
