#include "dataset/region_syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "dataset/dataset_internal.h"
#include "dataset/names.h"

/* A comma belongs to a position only before exactly three digits that do not start a region. */
static bool parse_position(const char **text, uint32_t *position)
{
    static const char units[] = "kmg";
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    double value = strtod(*text, &end);
    for (; end[0] == ',' && strspn(end + 1, "0123456789") == 3 && strchr(",- ", end[4]) != nullptr;
         end += 4)
        value = 1000 * value + (double)strtol(end + 1, nullptr, 10);
    const char *unit = *end != '\0' ? strchr(units, tolower((unsigned char)*end)) : nullptr;
    if (unit != nullptr) {
        value *= (double[]){1e3, 1e6, 1e9}[unit - units];
        end += 1 + (tolower((unsigned char)end[1]) == 'b');
    }
    *text = end + strspn(end, " ");
    *position = value < POSITION_MAX ? value + 0.5 : POSITION_MAX;
    return true;
}

static bool parse_range(const char **text, span_t *span)
{
    if (!parse_position(text, &span->start))
        return false;
    if (**text == '-') {
        *text += 1 + strspn(*text + 1, " ");
        parse_position(text, &span->end);
    }
    span->start -= span->start > 0;
    return span->start < span->end && (**text == ',' || **text == '\0');
}

/* A contig's name may itself contain colons. */
status_t region_parse(const char **text, const contig_finder_t *contigs, span_t *span,
                      error_info_t *error)
{
    char name[MAX_NAME_BYTES] = "";
    const char *start = *text + strspn(*text, " ");
    size_t length = min_size(strcspn(start, ", "), sizeof name - 1);
    memcpy(name, start, length);
    *span = (span_t){contigs->find(contigs->context, name), 0, POSITION_MAX, 1};
    *text = start + length + strspn(start + length, " ");
    char *colon = strrchr(name, ':');
    if (span->contig == NAME_NONE && colon != nullptr) {
        *colon = '\0';
        span->contig = contigs->find(contigs->context, name);
        *text = start + (colon + 1 - name);
        if (span->contig != NAME_NONE && !parse_range(text, span))
            return set_field_error(error, ERR_INPUT, "region",
                                   "'%.80s' is not a region; write one as %s:1000001-2000000, "
                                   "with the smaller position first",
                                   start, name);
    }
    if (span->contig == NAME_NONE)
        return set_field_error(error, ERR_INPUT, "region",
                               "no contig is named '%s'; the first is '%s'", name,
                               contigs->example_name);
    return STATUS_OK;
}
