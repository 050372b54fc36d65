#include "base/status.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

void error_info_set(error_info_t *self, const char *field, const char *format, ...)
{
    error_info_t fresh; /* the arguments may quote the problem that this one replaces */
    snprintf(fresh.field, sizeof fresh.field, "%s", field);
    text_sanitise(fresh.field);
    va_list args;
    va_start(args, format);
    text_format(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *self = fresh;
}
